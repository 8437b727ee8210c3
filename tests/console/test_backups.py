from playwright.sync_api import expect

from tests.hub.building import eventually


def test_an_owner_turns_on_a_backup_that_restores_and_sees_when_one_fails(hub, visit, tmp_path):
    hub.enrol("ada", 1)
    page = visit("/settings/backups")
    expect(page.locator("#latest")).to_contain_text("never been backed up")
    page.get_by_label("Folder").fill(str(folder := tmp_path / "backups"))
    page.get_by_label("Passphrase").fill("correct horse battery staple")
    page.get_by_role("button", name="Turn on").click()
    expect(page.get_by_role("alert")).to_contain_text("not a folder")
    folder.mkdir()
    page.get_by_role("button", name="Turn on").click()
    [file] = eventually(lambda: list(folder.glob("*.backup")))
    restored = hub.sealed("restore", file, rig=hub.new_site()).json
    assert (restored["people"], restored["admins"]) == (1, ["owner (owner)"])
    expect(page.locator("#latest time")).to_be_visible()
    assert "horse" not in page.content() + hub.api().get("/backups").text + str(hub("log").json)

    folder.rename(tmp_path / "unmounted")
    page.get_by_role("button", name="Back up now").click()
    expect(page.locator("#latest")).to_contain_text("failed")
