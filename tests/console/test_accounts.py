from playwright.sync_api import expect

from device.admin.access import change_policy


def test_owner_adds_a_token_that_works_until_it_is_removed(hub, visit):
    page = visit("/settings/tokens")
    page.get_by_role("button", name="Add a token").click()
    page.get_by_role("textbox", name="Name").fill("owner-token")
    page.get_by_label("Role").select_option("owner")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("is taken")
    page.get_by_role("textbox", name="Name").fill("payroll")
    page.keyboard.press("Enter")
    expect(page.locator("#token")).to_contain_text("fg_")
    payroll = hub.client(headers={"Authorization": f"Bearer {page.inner_text('#token')}"})
    assert payroll.get("/api/v1/tokens").status_code == 200

    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Remove payroll").click()
    page.locator("#confirm").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("status")).to_have_text("Removed.")
    assert payroll.get("/api/v1/tokens").status_code == 401


def test_last_owner_cannot_be_removed_or_demoted_from_the_console(hub):
    hub.cookie("owner")
    assert hub.api().delete("/admins/owner").status_code == 409
    assert hub.api().patch("/admins/owner", json={"role": "viewer"}).status_code == 409


def test_reception_does_not_inherit_a_later_group_of_the_same_name(hub):
    hub("access", "add", "Guests")
    assert hub("tokens", "add", "desk", "--role", "reception", "--groups", "guests").json["groups"] == ["Guests"]
    assert "only reception" in hub("tokens", "add", "hr", "--role", "manager", "--groups", "guests", status=2).err
    hub("access", "remove", "guests")
    assert [each["groups"] for each in hub("tokens", "list").json if each["name"] == "desk"] == [[]]


def test_saving_a_group_keeps_a_gate_that_the_hub_has_forgotten(hub):
    hub("access", "add", "Yard")
    with hub.store() as store:
        change_policy(store, "test", "access edit", "group", "Yard", {"gates": ["lost"]})
    assert 'value="lost" checked' in hub.client("manager").get("/access/groups/Yard").text
    assert hub.api().patch("/groups/Yard", json={"gates": ["lost", "main"]}).json()["gates"] == ["lost", "main"]
    assert hub.api().patch("/groups/everyone", json={"gates": ["lost"]}).status_code == 404


def test_manager_draws_a_groups_hours_and_a_viewer_sees_who_enters_where(hub, visit):
    page = visit("/access/new", "manager")
    page.get_by_label("Name").fill("Night shift")
    page.get_by_role("checkbox", name="main").check()
    page.get_by_label("Only at certain hours").check()
    page.get_by_label("Or type them").fill("Fri 10:30pm to 2am")
    page.get_by_label("Or type them").blur()
    expect(page.get_by_label("Fri 22:00")).to_have_attribute("aria-pressed", "mixed")
    page.get_by_label("Mon 08:00").drag_to(page.get_by_label("Mon 09:00"))
    page.get_by_label("Mon 09:00").press("ArrowDown")
    page.keyboard.press("Space")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    hours = "Mon 08:00-10:00; Tue 09:00-10:00; Fri 22:30-24:00; Sat 00:00-02:00"
    assert hub.api("viewer").get("/groups/night shift").json()["hours"] == hours
    expect(visit("/access/doors", "viewer").get_by_role("row", name="Night shift")).to_contain_text(hours)

    page.get_by_role("link", name="Night shift").click()
    page.get_by_label("Only at certain hours").uncheck()
    hub("access", "edit", "Night shift", "--gates", "none")  # The open form must not put its door back.
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="Night shift")).to_contain_text("Any time")
    page.get_by_role("link", name="Holidays").click()
    page.get_by_label("Date").fill("2030-12-25")
    page.get_by_role("button", name="Add a holiday").click()
    expect(page.get_by_role("main")).to_contain_text("Wednesday 25 December 2030")
    assert hub("holidays", "list").json == ["2030-12-25"]
    assert hub.api().get("/groups/Night shift").json()["gates"] == []
