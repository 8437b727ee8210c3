import json
from io import BytesIO
from zipfile import ZipFile

from device.demo.cast import SAMPLES
from device.store import AuditLog
from tests.console.conftest import on_both_databases
from tests.hub.building import eventually

pytestmark = on_both_databases


def actions(hub, user):
    with hub.store() as store:
        return [each.event for each in AuditLog(store).entries() if each.details.get("user") == user]


def test_a_person_is_put_read_patched_and_erased(hub):
    api, path = hub.api("manager"), "/people/HR%2F7"
    made = api.put(
        path, json={"name": "Zo\u00eb", "card": 2**63 - 1, "hours": "Mon-Fri 08:00-17:00", "until": "2099-01-01"}
    )
    assert (made.status_code, made.json()["hours"], made.json()["access"]) == (201, "Mon-Fri 08:00-17:00", ["everyone"])
    changed = api.patch(path, json={"suspended": True, "consent": "form", "access": []}).json()
    assert (changed["state"], changed["card"]) == ("suspended", 2**63 - 1)
    assert api.put(path, json=changed).json() == hub.api("viewer").get(path).json() == changed
    assert [changed] == hub("people", "list").json
    replaced = api.put(path, json={"name": "Zoe"}).json()
    assert replaced == changed | {"name": "Zoe", "card": None, "hours": None, "until": None}
    assert not api.patch(path, json={"suspended": False, "card": 0}).json()["suspended"]

    refusals = [
        (401, hub.client().get(f"/api/v1{path}")),
        (403, hub.api("reception").patch(path, json={"suspended": True})),
        (409, api.put("/people/other", json={"card": 0})),
        (409, api.post("/people", json={"person": "HR/7"})),
        (409, api.patch(path, json={"person": "renamed"})),
        (400, api.patch(path, json={"untill": "2020-01-01"})),
        (400, api.patch(path, json={"name": "Zed", "until": "2027-02-30"})),
        (400, api.patch(path, json={"access": None})),
        (404, api.patch(path, json={"access": ["nowhere"], "suspended": True})),
        (404, api.post("/enrolments", json={"person": "HR/7", "gate": "\0"})),
    ]
    assert [status for status, _ in refusals] == [answer.status_code for _, answer in refusals]
    assert api.patch(path, json={"name": "a\tb"}).json()["error"].endswith("a form that is not allowed.")
    assert [api.delete(path).status_code, api.get(path).status_code] == [204, 404]
    assert api.get("/people", params={"search": "zoe"}).json() == {"items": [], "next": None, "total": 0}
    assert actions(hub, "manager-token") == ["add", "edit", "suspend", "edit", "edit", "resume", "remove"]


def test_pages_of_a_loaded_list_miss_nobody_though_someone_is_erased_between_them(hub):
    api, rows = (
        hub.api(),
        "id,name,end\n" + "".join(f"p{n},Lister {9 - n},{2020 + n % 2 * 70}-01-01\n" for n in range(8)),
    )
    headings = api.post("/staff-list/columns", content=rows).json()["headings"]
    layout = {column: each or "" for column, each in headings.items()}
    seen = api.post("/staff-list/preview", params=layout, content=rows).json()
    load = {"params": layout | {"fingerprint": seen["fingerprint"]}, "content": rows}
    assert [api.post("/staff-list/load", **load).status_code for _ in range(2)] == [200, 409]
    wanted = {"search": "LISTER", "group": "Everyone", "state": "expired", "limit": 2}
    first = api.get("/people", params=wanted).json()
    api.delete("/people/p0")
    last = api.get("/people", params=wanted | {"cursor": first["next"]}).json()
    assert [each["person"] for each in first["items"] + last["items"]] == ["p0", "p2", "p4", "p6"]
    assert (first["total"], last["next"]) == (4, None)


def test_a_visitors_face_is_handed_over_to_a_manager_alone_and_later_erased(hub):
    desk = hub.api("reception")
    hub.api().put("/people/host", json={})
    given = desk.post("/visitors", json={"name": "Vic", "access": ["everyone"], "host": "host"}).json()
    person = given["person"]
    assert (given["state"], given["host"], desk.get("/visitors").json()["items"]) == ("waiting", "host", [given])
    hub("enroll", person, "--consent", "signed", "--from", SAMPLES / "sample-a" / "00")
    assert desk.get(f"/disclosures/{person}").status_code == 403
    with ZipFile(BytesIO(hub.api().get(f"/disclosures/{person}").content)) as files:
        assert json.loads(files.read("record.json"))["consent"] == "signed" and "01.portrait.png" in files.namelist()
    assert actions(hub, "owner-token")[-1] == "disclose"

    hub.api().delete("/people/host")
    desk.delete(f"/visitors/{person}/pass")
    assert desk.get("/visitors").json()["items"] == [given | {"state": "ended", "host": None}]
    assert actions(hub, "reception-token") == ["pass", "end pass"]
    hub.api().patch(f"/people/{person}", json={"until": "2020-01-01"})
    hub.kill_hub()
    hub.start_hub()
    eventually(lambda: desk.get(f"/people/{person}").status_code == 404)
