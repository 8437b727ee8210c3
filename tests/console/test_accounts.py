from playwright.sync_api import expect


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
