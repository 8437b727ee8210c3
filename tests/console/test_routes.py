"""Every route that the hub has, with every role and with none."""

import re
from contextlib import suppress

import httpx2
import pytest
from fastapi.routing import iter_route_contexts

from device.hub.app import LARGEST_BODY, describe
from device.hub.bounded_http import MOST_HEADER_BYTES

ROLES = ["viewer", "reception", "manager", "owner"]
# Said again here, apart from the code. The first that fits, and a route that none fits is an owner's.
LEAST_ROLES = {
    r"(GET|POST) /sign-in.*|GET /api/v1/openapi.json": None,
    r"\w+ (/api/v1)?/account(/totp)?|POST /sign-out": "viewer",
    r"GET /(add-person|access/new|staff-list)|GET /api/v1/(disclosures/x|log/1/picture)|\w+ /scim/v2.*": "manager",
    r"GET /people/x/enrol|\w+ /api/v1/enrolments.*": "reception",
    r"POST /api/v1/gates/x/open|(?!GET)\w+ /api/v1/visitors.*": "reception",
    r"GET (/api/v1)?/(|people|visitors|gates|lockdown|groups|holidays|access|today|log|attendance)([/.].*)?": "viewer",
    r"GET /api/(hours|v1/refusal-pictures)": "viewer",
    r"\w+ /api/v1/(people|groups|holidays|lockdown|staff-list).*": "manager",
}
ROUTES = sorted(
    (method, re.sub(r"{.*?}", "x", route.path.replace("{entry}", "1")))
    for route in iter_route_contexts(describe().routes)
    for method in route.methods or ()
    if method != "HEAD"
)


def least_role(method, path):
    return next((role for pattern, role in LEAST_ROLES.items() if re.fullmatch(pattern, f"{method} {path}")), "owner")


@pytest.mark.parametrize("by", ["token", "session"])
def test_each_role_is_refused_all_that_is_above_it_and_nothing_else(hub, by):
    wrong = []
    for role in ROLES:
        client = hub.client(role) if by == "token" else hub.client(headers={"Origin": hub.url})
        for method, path in sorted(ROUTES, key=lambda route: route[1] == "/sign-out"):
            if by == "session" and not client.cookies:
                client.cookies.set(*list(hub.cookie(role).values())[:2])
            answer = client.request(method, path)
            is_refused = answer.status_code == 403 and "needs the role" in answer.text
            is_too_low = ROLES.index(role) < ROLES.index(least_role(method, path) or "viewer")
            if is_refused != is_too_low or answer.status_code == 500:
                wrong.append((role, method, path, answer.status_code))
    assert len(ROUTES) > 80 and wrong == []


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer fg_x"}, {"Cookie": "__Host-facegate=x"}])
def test_stranger_gets_no_further_than_the_sign_in_page(hub, headers):
    client = hub.client(headers=headers)
    for method, path in ROUTES:
        answer = client.request(method, path, content=b"{" if method != "GET" else None)
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        if least_role(method, path) and path.startswith(("/api/", "/scim/")):
            assert answer.status_code == 401, path
        elif least_role(method, path):
            assert answer.headers["Location"].startswith("/sign-in"), path


def test_every_kind_of_bad_request_gets_one_shape_of_error(hub):
    api, as_json = hub.api(), {"Content-Type": "application/json"}
    answers = [
        (404, api.get("/nothing")),
        (405, api.put("/groups")),
        (400, api.post("/groups", content=b"{", headers=as_json)),
        (400, api.post("/groups", content=b"[" * 100_000, headers=as_json)),
        (400, api.post("/groups", content=b'{"group": "\\ud800"}', headers=as_json)),
        (400, api.post("/groups", json={"group": "a", "in_lockdown": "false"})),
        (409, api.post("/groups", json={"group": "everyone"})),
        (413, api.post("/groups", content=b" " * (LARGEST_BODY + 1), headers=as_json)),
        (413, api.post("/groups", content=iter([b" " * LARGEST_BODY, b" "]), headers=as_json)),
    ]
    for status, answer in answers:
        assert (answer.status_code, list(answer.json())) == (status, ["error"])
        assert "facegate " not in answer.json()["error"]  # Its reader has no shell.


def test_endless_header_is_cut_off(hub):
    with suppress(httpx2.TransportError):  # It may hang up before all has been sent.
        assert hub.client().get("/sign-in", headers={"Padding": "x" * 20 * MOST_HEADER_BYTES}).status_code == 400
    assert hub.client().get("/sign-in", headers={"Padding": "x" * 16_000}).status_code == 200
