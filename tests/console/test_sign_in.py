import asyncio
import base64
import json
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import httpx2
import pytest
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from device.admin import passwords, sessions
from device.hub.guard import COOKIE
from device.hub.stores import Stores
from device.link import authority
from device.site import Site
from device.site.errors import TooOften, Unauthenticated
from tests.console.provider import CLIENT, Provider
from tests.end_to_end.rig import PATIENCE_S

PASSWORD = "correct horse battery"


def add(hub, name, role="manager"):
    hub("admins", "add", name, "--role", role, typed=PASSWORD)


def signed_in(hub, name, password=PASSWORD, **form):
    client = hub.client(headers={"Origin": hub.url})
    client.answer = client.post("/sign-in", data={"name": name, "password": password} | form)
    return client


def is_in(client):
    return client.get("/api/v1/account").status_code == 200


def later(seconds):
    return patch.object(time, "time", lambda now=time.time: now() + seconds)


def test_new_site_has_no_way_in_and_says_how_to_make_one(hub):
    assert "facegate admins add" in hub.client().get("/sign-in").text
    assert not is_in(signed_in(hub, "admin", "admin"))


def test_admin_signs_in_by_keyboard_and_sets_up_a_code_that_works_once(hub, visit):
    add(hub, "Ada")
    page = visit("/account", role=None)
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("ada")
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")
    page.locator("[data-reveal]").get_by_label("Current password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_alt_text("QR code")).to_be_visible()
    totp = passwords.totp(base64.b32decode(page.inner_text("[data-field=key]")).hex())
    page.keyboard.type(f"{totp.generate(time.time()).decode()}\n")
    expect(page.get_by_role("status")).to_contain_text("need a code")

    code = totp.generate(time.time() + 30).decode()
    assert [is_in(signed_in(hub, "ada", code=each)) for each in ("", code, code)] == [False, True, False]
    hub("admins", "edit", "ada", "--drop-totp")
    assert is_in(signed_in(hub, "ada"))


def test_session_ends_with_a_sign_out_a_new_role_or_password_a_removal_or_time(hub):
    add(hub, "ben")
    ends = [
        lambda client: hub.client(cookies=dict(client.cookies), headers=client.headers).post("/sign-out"),
        lambda _: hub.api().patch("/admins/ben", json={"role": "viewer"}),
        lambda client: client.patch("/api/v1/account", json={"password": PASSWORD, "new_password": PASSWORD}),
        lambda _: (hub("admins", "remove", "ben"), add(hub, "ben")),
    ]
    for end in ends:
        client = signed_in(hub, "ben")
        assert is_in(client)
        end(client)
        assert not is_in(client)
    secret = signed_in(hub, "ben").cookies[COOKIE]
    with hub.store() as store:
        assert sessions.signed_in(store, secret)
        with later(sessions.SESSION_S):
            assert not sessions.signed_in(store, secret)


def test_link_cannot_send_an_admin_elsewhere(hub):
    add(hub, "cleo")
    for wanted, given in {"/log?a=b": "/log?a=b", "//example.org": "/", "/\\example.org": "/", "/\t/a": "/"}.items():
        assert signed_in(hub, "cleo", next=wanted).answer.headers["Location"] == given


def test_another_site_cannot_act_with_an_admins_cookie(hub):
    add(hub, "dev")
    client = signed_in(hub, "dev")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(client.answer.headers["Set-Cookie"].split("; "))
    del client.headers["Origin"]
    foreign = {"Origin": "https://example.org", "Sec-Fetch-Site": "cross-site"}
    for headers, status in ({}, 403), ({"Origin": "null"}, 403), (foreign, 403), ({"Origin": hub.url}, 204):
        assert client.put("/api/v1/holidays/2031-01-01", headers=headers).status_code == status
    assert client.get("/api/v1/holidays", headers=foreign).status_code == 403
    assert client.post("/sign-in", data={"name": "dev", "password": PASSWORD}, headers=foreign).status_code == 403


def test_provider_signs_in_only_whom_an_owner_named_and_only_on_a_sound_token(hub, visit):
    hub("admins", "add", "eve@example.org", "--role", "viewer", "--sso")
    add(hub, "fay@example.org")
    eve = {"sub": "1", "email": "Eve@example.org", "email_verified": True}
    with Provider() as provider:
        hub.api().put("/single-sign-on", json={"issuer": provider.issuer} | CLIENT).raise_for_status()
        assert CLIENT["client_secret"] not in hub.api().get("/single-sign-on").text
        provider.claims = eve
        page = visit("/account", role=None)
        page.get_by_role("link", name="Use single sign-on").click()
        expect(page.get_by_role("main")).to_contain_text("You are eve@example.org")

        def attempt(**claims):
            provider.claims = eve | claims
            (client := hub.client()).get("/sign-in/provider?next=/account", follow_redirects=True)
            return is_in(client)

        for wrong in [
            *({"sub": "2"}, {"email_verified": False}, {"email": "fay@example.org"}, {"email": "x@example.org"}),
            *({"aud": "other"}, {"iss": "https://example.org"}, {"nonce": "old"}, {"exp": 1}),
        ]:
            assert not attempt(**wrong), wrong
        assert attempt()
        hub.api().put("/single-sign-on", json={"issuer": provider.issuer} | CLIENT | {"client_id": "earlier"})
        hub.api().put("/single-sign-on", json={"issuer": provider.issuer} | CLIENT)
        assert attempt(sub="2") and not attempt()  # Entra gives each client its own.
        provider.claims = eve = eve | {"sub": "2"}
        page.goto("/sign-in/provider?next=/account")
        callback = httpx2.get(hub.client().get("/sign-in/provider").headers["Location"], trust_env=False)
        assert hub.client().get(callback.headers["Location"]).status_code == 403  # in another browser
        provider.signing_key = RSAKey.generate_key(2048, {"kid": "one"})
        assert not attempt()
    assert hub.client().get("/sign-in/provider").status_code == 503
    hub.api().delete("/single-sign-on")
    page.reload()
    expect(page.get_by_role("heading")).to_contain_text("Sign in")


def test_strangers_who_wait_their_turn_keep_no_store_from_an_admin(hub):
    async def crowd():
        stores, entered = Stores(Site(hub.hub.site)), []

        async def stranger():
            async with stores.lend_to_stranger() as store:
                entered.append(store)
                await asyncio.Event().wait()

        strangers = [asyncio.create_task(stranger()) for _ in range(100)]
        await asyncio.sleep(0)
        async with asyncio.timeout(PATIENCE_S), stores.lend():
            assert len(entered) < 10 and not any(each.done() for each in strangers)

    with ThreadPoolExecutor() as thread:  # The browser's event loop is running in this one.
        thread.submit(asyncio.run, crowd()).result()


def test_guesses_from_many_addresses_do_not_lock_an_admin_out_of_their_own_desk(hub, monkeypatch):
    add(hub, "hal")
    monkeypatch.setattr(sessions, "is_password", lambda typed, _: typed == PASSWORD)
    with hub.store() as store, patch.object(time, "time", return_value=time.time()):

        def outcome(password, address):
            try:
                return bool(sessions.sign_in(store, "hal", password, "", address))
            except (TooOften, Unauthenticated) as refusal:
                return type(refusal)

        assert outcome(PASSWORD, "192.0.2.200") is True
        assert [outcome("wrong", f"2001:db8::{each}") for each in range(6)] == [Unauthenticated] * 5 + [TooOften]
        assert [outcome("wrong", f"192.0.2.{each}") for each in range(100, 126)][-2:] == [Unauthenticated, TooOften]
        assert outcome(PASSWORD, "192.0.2.200") is True


def test_browsers_see_the_sites_own_certificate_and_gates_the_authoritys(hub):
    other, brought = Site(hub.new_site().site), hub.hub.folder / "brought.pem"
    with patch.object(ssl.SSLContext, "load_cert_chain", lambda _, name: other.root.joinpath(name).copy(brought)):
        authority.load_certificate(ssl.create_default_context(), other, ["127.0.0.1"])
    rig, ports = hub.new_site(), ("--listen", "127.0.0.1:0", "--console", "127.0.0.1:0", "--certificate")
    assert "the chain and its key" in rig.run("hub", *ports, other.authority_file, status=2).stderr
    urls = json.loads(rig.spawn("hub", *ports, brought, "--json").stdout.readline())
    for url, trusted in (urls["console"], other.authority_file), (urls["url"], rig.site / "hub.pem"):
        trust = ssl.create_default_context(cafile=trusted)
        assert httpx2.get(f"{url}/sign-in", verify=trust, trust_env=False, timeout=PATIENCE_S).status_code == 200


@pytest.mark.parametrize("hub", [None, "postgres"], indirect=True)  # None is the hub that is running already.
def test_guessing_is_slowed_and_logged_and_shuts_nobody_out_elsewhere(hub):
    add(hub, "gus")
    with hub.store() as store:
        with later(3000):  # So that the wait cannot run out on a slow machine.
            for _ in range(5):
                with pytest.raises(Unauthenticated):
                    sessions.sign_in(store, "gus", "wrong", "", "192.0.2.1")
        with pytest.raises(TooOften):
            sessions.sign_in(store, "GUS", PASSWORD, "", "192.0.2.1")
        assert is_in(signed_in(hub, "gus"))
        with later(3010):
            assert sessions.sign_in(store, "gus", PASSWORD, "", "192.0.2.1")
        assert store.rows("SELECT count(*) FROM audit WHERE event = 'sign-in refused' AND details LIKE ?", "%gus%") == [
            (5,)
        ]
