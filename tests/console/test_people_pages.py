from zipfile import ZipFile

from playwright.sync_api import expect

MARKUP = "<b>Zo\u00eb</b> O'Neil"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_a_manager_adds_finds_edits_suspends_hands_over_and_erases_someone(hub, visit):
    api, page = hub.api(), visit("/people", "manager", width=390)
    page.get_by_role("link", name="Add a person").click()
    page.get_by_label("Full name").fill(MARKUP)
    page.get_by_label("Id ").fill("hr/7")
    page.get_by_label("Card number").fill("9007199254740993")
    page.keyboard.press("Enter")
    page.wait_for_url("**/people/hr%2F7/enrol")
    api.put("/people/other", json={"card": 5})

    page.goto("/people")
    page.get_by_label("Search").press_sequentially("zoe on")
    expect(page.get_by_text("1 person")).to_be_visible()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_text("Not enrolled yet")).to_be_visible()
    api.patch("/people/hr%2F7", json={"access": []})  # The page does not know, and must not undo it.
    press(page, "Edit")
    page.get_by_label("Their own hours").fill("sometimes")
    press(page, "Save")
    expect(page.get_by_role("alert").last).to_contain_text("cannot be read")
    page.get_by_label("Their own hours").fill("weekdays 9-17")
    press(page, "Save")
    expect(page.get_by_text("Mon-Fri 09:00-17:00")).to_be_visible()
    press(page, "Suspend")
    expect(page.get_by_text("until a manager resumes them")).to_be_visible()
    press(page, "Resume")
    expect(page.get_by_text("they are in no group that has one")).to_be_visible()
    assert api.get("/people/hr%2F7").json()["card"] == 9007199254740993

    with page.expect_download() as download:
        page.get_by_role("link", name="Download their data").click()
    assert "record.json" in ZipFile(download.value.path()).namelist()
    press(page, "Erase")
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(page.get_by_text("Erased.")).to_be_visible()
    assert api.get("/people/hr%2F7").status_code == 404


def test_reception_gives_ends_and_renews_a_pass_and_a_manager_makes_the_visitor_staff(hub, visit):
    hub.api().put("/people/hal", json={"name": "Hal Host"})
    page = visit("/visitors", "reception")
    press(page, "Give a pass")
    page.get_by_label("Visitor's name").fill("Vic Tor")
    page.get_by_label("Who they are to see").fill("hal h")
    expect(page.locator("#hosts option")).to_have_attribute("value", "Hal Host (hal)")
    page.get_by_label("With a card").check()
    page.get_by_label("Card number").fill("77")
    press(page, "Give the pass")
    expect(page.get_by_role("row", name="Vic Tor Card 77 Hal Host everyone Active")).to_be_visible()
    press(page, "End the pass of Vic Tor")
    press(page, "End")
    press(page, "Renew the pass of Vic Tor")
    press(page, "Give the pass")
    page.wait_for_url("**/enrol")

    (visitor,) = hub.api().get("/visitors").json()["items"]
    page = visit(f"/people/{visitor['person']}", "manager")
    page.get_by_role("button", name="Make them staff").click()
    page.get_by_role("dialog").get_by_role("button", name="Make them staff").click()
    expect(page.get_by_text("They are staff now.")).to_be_visible()
    assert hub.api().get("/visitors").json()["items"] == []


def test_a_staff_list_is_mapped_previewed_and_loaded_only_as_previewed(hub, visit):
    api, page = hub.api(), visit("/staff-list", "manager")
    api.put("/people/e1", json={"name": "Quentin Old"})
    rows = "Nr;Vorname;Surname;Ende\ne1;Quentin;New;\ne2;Quilla;Zzyzx;2030-01-31\ne3;Bad;Date;soon\n"
    page.get_by_label("File").set_input_files({"name": "hr.csv", "mimeType": "text/csv", "buffer": rows.encode()})
    expect(page.get_by_label("ende")).to_have_value("until")
    page.get_by_label("vorname").select_option("name")
    press(page, "See what would change")
    expect(page.get_by_text("Name: Quentin Old \u2192 Quentin New")).to_be_visible()
    expect(page.get_by_text("'soon' is not a whole date")).to_be_visible()
    api.patch("/people/e1", json={"name": "Quentin Other"})
    press(page, "Make these changes")
    expect(page.get_by_role("alert").last).to_contain_text("changed since the preview")
    press(page, "See what would change")
    expect(page.get_by_text("Quentin Other")).to_be_visible()
    press(page, "Make these changes")
    expect(page.get_by_text("The list is loaded")).to_be_visible()
    assert api.get("/people/e2").json()["until"] == "2030-01-31"
    assert not [file for file in hub.hub.folder.rglob("*") if file.is_file() and b"Zzyzx" in file.read_bytes()]
