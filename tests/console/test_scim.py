"""SCIM, as scim2-tester checks it and as Entra and Okta speak it."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import Status, check_server

from device.admin import people
from device.admin.disclosure import disclose_as_zip
from device.hub.scim.users import MOST_JUDGED
from device.store import People
from tests.hub.building import people_at

CORE, MESSAGES = "urn:ietf:params:scim:schemas:core:2.0:", "urn:ietf:params:scim:api:messages:2.0:"
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"


class Provider:
    def __init__(self, hub):
        self.client = hub.client("manager", "/scim/v2")

    def send(self, method, path, body=None, status=200, **query):
        content, headers = body and json.dumps(body), {"Content-Type": "application/scim+json; charset=utf-8"}
        answer = self.client.request(method, path, content=content, headers=headers, params=query)
        assert answer.status_code == status, answer.text
        assert status == 204 or answer.headers["Content-Type"] == "application/scim+json"
        return answer.content and answer.json()

    def add(self, kind, status=201, **attributes):
        return self.send("POST", f"/{kind}s", {"schemas": [CORE + kind]} | attributes, status)

    def patch(self, resource, *operations, status=None):
        kind, body = resource["meta"]["resourceType"], {"schemas": [f"{MESSAGES}PatchOp"], "Operations": operations}
        return self.send("PATCH", f"/{kind}s/{resource['id']}", body, status or (200 if kind == "User" else 204))

    def find(self, kind, test):
        return [each["id"] for each in self.send("GET", f"/{kind}s", filter=test)["Resources"]]

    def members(self, group):
        return {each["value"] for each in self.send("GET", f"/Groups/{group['id']}")["members"]}


@pytest.fixture(scope="module")
def scim(hub):
    return Provider(hub)


def op(name, path=None, value=None):
    return {part: given for part, given in {"op": name, "path": path, "value": value}.items() if given is not None}


def test_scim2_tester_finds_nothing(hub):
    results = check_server(SyncSCIMClient(hub.client("manager", "/scim/v2")), seed=1)
    assert [each for each in results if each.status not in (Status.SUCCESS, Status.SKIPPED)] == []
    assert {"User", "Group"} <= {each.resource_type for each in results if each.status == Status.SUCCESS}


def test_entra_adds_renames_deactivates_and_deletes_someone(hub, scim):
    def held():
        return people_at(hub.hub)["Ada.Byron@corp.local"]

    ada = scim.add(
        "User",
        schemas=[f"{CORE}User", ENTERPRISE],
        userName="Ada.Byron@corp.local",
        externalId="0a21f0f2",
        active="True",
        name={"givenName": "Ada", "familyName": "Byron"},
        meta={"resourceType": "User"},
        roles=[],
        title="Analyst",
        **{ENTERPRISE: {"department": "Engines", "manager": "babbage"}},
    )
    assert [held()[each] for each in ("name", "waiting", "consent", "state")] == ["Ada Byron", True, None, "active"]
    assert (
        scim.find("User", 'USERNAME Eq "ada.byron@CORP.local"')
        == scim.find("User", 'externalId eq "0a21f0f2"')
        == [ada["id"]]
    )
    assert scim.add("User", 409, userName="ADA.BYRON@corp.local")["scimType"] == "uniqueness"

    scim.patch(
        ada,
        op("Replace", 'emails[type eq "work"].value', "lovelace@corp.local"),
        op("Add", 'addresses[type eq "work"].locality', "London"),
        op("Add", f"{ENTERPRISE}:manager", "menabrea"),
        op("Replace", "userName", "Ada.Lovelace@corp.local"),
        op("replace", value={"name.familyName": "Lovelace", f"{ENTERPRISE}:employeeNumber": "7"}),
    )
    assert scim.find("User", 'emails[type eq "work"].value eq "lovelace@corp.local"') == [ada["id"]]
    assert scim.find("User", 'userName eq "ada.lovelace@corp.local"') == [ada["id"]]
    assert (scim.find("User", 'userName eq "Ada.Byron@corp.local"'), held()["name"]) == ([], "Ada Lovelace")

    # What it sends for someone in its recycle bin. Neither the long name nor the odd one may keep them active.
    binned = op("Replace", "userName", "f" * 64 + "@corp.local"), op("Add", "displayName", " Ada\u00a0L\u200b\n")
    assert scim.patch(ada, *binned, op("Replace", "active", "False"))["active"] is False
    assert (held()["state"], held()["name"]) == ("suspended", "Ada L")

    scim.send("DELETE", f"/Users/{ada['id']}", status=204)
    assert scim.send("GET", f"/Users/{ada['id']}", status=404)["schemas"] == [f"{MESSAGES}Error"]
    assert (scim.find("User", 'externalId eq "0a21f0f2"'), "Ada.Byron@corp.local" in people_at(hub.hub)) == ([], False)
    assert {each["user"] for each in hub("log").json if each["event"] in ("suspend", "remove")} == {"manager-token"}


def test_okta_takes_over_someone_enrolled_and_lifts_only_its_own_suspension(hub, scim):
    def state():
        return people_at(hub.hub)["Ben@example.org"]["state"]

    def set_active(is_active):
        scim.patch(ben, op("replace", value={"active": is_active}))
        return state()

    hub.enrol("Ben@example.org", 2, "--name", "Ben Okri")
    [ben] = scim.send("GET", "/Users", filter='userName eq "ben@example.org"', startIndex=1, count=100)["Resources"]
    assert (ben["displayName"], set_active(False), set_active(True)) == ("Ben Okri", "suspended", "active")
    hub("people", "suspend", "Ben@example.org")
    assert (set_active(True), set_active(False), set_active(True)) == ("suspended",) * 3
    hub("people", "resume", "Ben@example.org")

    whole = ben | {"displayName": "Benjamin Okri", "password": "1mz050nq", "locale": "en-US", "active": False}
    assert "1mz050nq" not in json.dumps(scim.send("PUT", f"/Users/{ben['id']}", whole))
    del whole["active"]
    scim.send("PUT", f"/Users/{ben['id']}", whole), scim.patch(ben, op("remove", "active"))
    kept = people_at(hub.hub)["Ben@example.org"]
    assert [kept[each] for each in ("name", "card", "consent", "state")] == ["Benjamin Okri", 2, "form", "suspended"]
    assert scim.patch(ben, op("add", "active", True))["active"] and state() == "active"


def test_person_from_a_provider_enrols_only_with_their_consent(hub, scim):
    cleo = scim.add("User", userName="cleo", externalId="c-3")
    assert "consent" in hub("enroll", "cleo", "--card-only", "--card", 3, status=2).err
    hub.enrol("cleo", 3, face="c")
    assert [people_at(hub.hub)["cleo"][each] for each in ("consent", "waiting")] == ["form", False]
    assert scim.find("User", 'externalId eq "c-3"') == [cleo["id"]]
    with hub.store() as store, ZipFile(BytesIO(disclose_as_zip(store, "test", People(store).get("cleo")))) as theirs:
        assert json.loads(theirs.read("record.json"))["identity_provider"] == {"userName": "cleo", "externalId": "c-3"}


def test_group_opens_nothing_and_follows_each_way_of_changing_its_members(hub, scim):
    a, b, c = (scim.add("User", userName=f"{name}@lab.example")["id"] for name in "abc")
    group = scim.add("Group", displayName="R&D (Leeds)", externalId="g-1", members=[{"value": a, "display": "a"}])
    [made] = [each for each in hub("access", "list").json if each["group"] != "everyone"]
    assert (made["group"], made["gates"]) == ("R-D -Leeds", [])
    assert people_at(hub.hub)["a@lab.example"]["access"] == ["R-D -Leeds", "everyone"]
    assert scim.add("Group", 409, displayName="r&d (leeds)")["scimType"] == "uniqueness"

    for operations, members in [
        ([op("Add", "members", [{"$ref": None, "value": b}, {"value": c}, {"value": "gone"}])], {a, b, c}),
        ([op("Remove", "members", [{"$ref": None, "value": a}])], {b, c}),
        ([op("remove", f'members[value eq "{b}"]'), op("add", "members", [{"value": a}])], {a, c}),
        ([op("replace", value={"id": group["id"], "displayName": "Research"})], {a, c}),
        ([op("remove", "members", [])], {a, c}),
        ([op("remove", "members")], set()),
        ([op("add", value={"Members": [{"value": a}]}), op("replace", "members", [{"value": b}])], {b}),
    ]:
        scim.patch(group, *operations)
        assert scim.members(group) == members, operations
    scim.patch(group, op("remove", "members"), op("remove", 'members[value ne "x"]'), status=400)
    scim.patch(group, op("replace", value={f"{CORE}Group:members": []}), status=400)
    found = [scim.find("Group", f'displayName eq "research" and members[value eq "{each}"]') for each in (a, b)]
    assert found == [[], [group["id"]]]
    assert "members" not in scim.send("GET", f"/Groups/{group['id']}", excludedAttributes="members")

    scim.send("PUT", f"/Groups/{group['id']}", group | {"members": [{"value": c}]})
    assert scim.members(group) == {c}
    scim.send("DELETE", f"/Groups/{group['id']}", status=204)
    assert people_at(hub.hub)["c@lab.example"]["access"] == ["everyone"]
    hub("access", "add", "R-D -Leeds")
    assert scim.find("Group", 'externalId eq "g-1"') == []
    hub("access", "remove", "R-D -Leeds")


@pytest.mark.parametrize(
    ("method", "path", "body", "query", "scim_type"),
    [
        ("GET", "/Users", None, {"filter": "userName eq"}, "invalidFilter"),
        ("GET", "/Users", None, {"filter": "not (" * 160 + "shoeSize pr" + ")" * 160}, "invalidFilter"),
        ("GET", "/Groups", None, {"filter": "(" * 5000}, "invalidFilter"),
        ("GET", "/Users", None, {"count": "many"}, "invalidValue"),
        ("POST", "/Users", {"schemas": [f"{CORE}User"], "userName": "x" * 65}, {}, "invalidValue"),
        ("POST", "/Users", {"schemas": [f"{CORE}User"], "userName": "x", "active": "perhaps"}, {}, "invalidValue"),
        ("POST", "/Users", {"schemas": [f"{CORE}User"], "userName": "x", "displayName": "\ud800"}, {}, "invalidValue"),
        (
            "POST",
            "/Groups",
            {"schemas": [f"{CORE}Group"], "displayName": "x", "externalId": "x" * 1001},
            {},
            "invalidValue",
        ),
        ("POST", "/Users", ["x"], {}, "invalidSyntax"),
        ("POST", "/Groups", {"schemas": [f"{CORE}Group"], "displayName": "x", "members": ["x"]}, {}, "invalidValue"),
    ],
)
def test_bad_request_is_refused_in_scims_shape(scim, method, path, body, query, scim_type):
    error = scim.send(method, path, body, 400, **query)
    assert (error["schemas"], error["status"], error["scimType"]) == ([f"{MESSAGES}Error"], "400", scim_type)
    assert scim.find("User", 'userName sw "x"') == scim.find("Group", 'displayName eq "x"') == []


def test_leaver_is_shut_out_though_the_rest_of_the_request_is_refused(hub, scim):
    dan, _ = (scim.add("User", userName=name) for name in ("dan", "taken"))
    group = scim.add("Group", displayName="Vault", members=[{"value": dan["id"]}])
    scim.patch(dan, op("Replace", "userName", "taken"), op("Replace", "active", "False"), status=409)
    scim.patch(group, op("replace", "displayName", "Everyone"), op("remove", "members"), status=409)
    assert [people_at(hub.hub)["dan"][each] for each in ("state", "access")] == ["suspended", ["everyone"]]


def test_groups_are_filled_at_a_site_that_has_removed_everyone(hub, scim):
    hub("access", "remove", "everyone")
    scim.add("Group", displayName="Staff", members=[{"value": scim.add("User", userName="eve")["id"]}])
    assert people_at(hub.hub)["eve"]["access"] == ["Staff"]
    hub("access", "add", "everyone")


def test_pages_hold_everyone_once_and_a_filter_too_wide_to_judge_is_refused(hub, scim):
    with hub.store() as store:
        store.in_turns(lambda number: people.add_person(store, "test", f"n{number}", {}), range(MOST_JUDGED + 1))
    total = scim.send("GET", "/Users", count=0)["totalResults"]
    pages = [scim.send("GET", "/Users", startIndex=total - back, count=2)["Resources"] for back in (2, 0, -1)]
    assert [[each["userName"] for each in page] for page in pages] == [["n1998", "n1999"], ["n2000"], []]
    assert scim.send("GET", "/Users", filter='userName sw "N199" or userName ew "2000"')["totalResults"] == 12
    assert scim.send("GET", "/Users", filter="active eq true", count=1)["totalResults"] > MOST_JUDGED
    assert scim.send("GET", "/Users", status=400, filter="userName pr")["scimType"] == "tooMany"
