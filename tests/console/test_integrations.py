"""Webhooks, MQTT and email, from a real hub to servers of the test's own."""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC

import jinja2
import pytest
from playwright.sync_api import expect

from device.admin.gate_status import gate_statuses
from device.admin.integrations import deliveries, destinations
from device.admin.integrations.events import events_between, trial_event
from device.admin.integrations.outages import Outages
from device.hub.senders import sender
from device.hub.senders.mail import MailSender
from device.hub.senders.webhook import WebhookSender
from device.store import AuditLog, People, latest_key
from device.store.audit import NewEntry
from tests.console.receivers import HOST, MOSQUITTO, PASSWORD, USER, Broker, Certificate, MailServer, Receiver
from tests.hub.building import Building, eventually, refusal

ADDRESSES = {"sender": "doors@example.org", "recipients": ["guard@example.org", "desk@example.org"]}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def api(hub):
    """Afterwards nothing is left set up, so the hub never calls on a port that has passed to someone else."""
    yield hub.client("owner", "/api/v1/integrations")
    with hub.store() as store:
        for name, each in destinations.all_destinations(store).items():
            destinations.remove_destination(store, "test", type(each), name)


def log(hub, kind, event, person=None, time=None, **details):
    """As a gate does."""
    with hub.store() as store:
        subject = person and People(store).get(person).log_key
        AuditLog(store).extend(
            [NewEntry(kind, event, subject, {"mode": "verify", "user": "gate"} | details, None, time)]
        )


def add_webhook(api, receiver, *kinds, **options):
    added = api.post("/webhooks", json={"url": receiver.url, "kinds": kinds, **options}).json()
    receiver.secret = added["secret"]
    return added["id"]


def test_webhook_gets_its_events_signed_and_in_order_through_an_outage_and_a_kill(hub, api):
    hub.enrol("ada", 1), hub.enrol("ben", 2)
    log(hub, "accept", "before_it_was_added", "ada")
    with Receiver() as receiver, Receiver() as stuck:
        never = threading.Event()
        stuck.answer, receiver.answer = lambda _: never.wait() and None, lambda _: 503
        add_webhook(api, stuck, "accept")
        webhook = add_webhook(api, receiver, "accept", "alarm")
        log(hub, "accept", "match", "ada", score=0.875, channel_scores={"range": 0.875}, nearest="ben")
        log(hub, "reject", "locked_out", "ada")
        log(hub, "admin", "forced_open", gate="lobby")
        log(hub, "accept", "card_only", "ben")

        def state():
            return next(each for each in api.get("/webhooks").json()["items"] if each["id"] == webhook)

        assert eventually(lambda: state()["failure"]) == "it answered with status 503."
        hub.kill_hub()
        hub("people", "remove", "ben", "--yes")
        failed_id = receiver.attempts[0][0]["webhook-id"]
        answers = iter([500])
        receiver.answer = lambda _: next(answers, 200)
        hub.start_hub()
        eventually(lambda: state()["succeeded"] and len(receiver.taken) >= 3)
        never.set()

    told = [(each["type"], each["data"]["gate"], each["data"]["person"]) for each in receiver.events()]
    assert told == [
        ("accept.match", "main", "ada"),
        ("alarm.forced_open", "lobby", None),
        ("accept.card_only", "main", None),
    ]
    assert {headers["webhook-id"] for headers, _ in receiver.attempts[:-2]} == {failed_id}
    assert not any(word in body for word in (b"0.875", b"ben") for _, body in receiver.attempts)
    assert state()["failure"] is None
    assert receiver.secret not in api.get("/webhooks").text
    assert receiver.secret.encode() not in (hub.hub.site / "store" / "gate.db").read_bytes()


def test_owner_skips_an_event_that_is_always_refused(hub, api):
    with Receiver() as receiver:
        receiver.answer = lambda _: 400 if b"refused" in receiver.attempts[-1][1] else 200
        skip = f"/webhooks/{add_webhook(api, receiver, 'reject')}/skip"
        assert api.post(skip).status_code == 409
        log(hub, "reject", "before"), log(hub, "reject", "refused"), log(hub, "reject", "after")
        eventually(lambda: api.post(skip).is_success)
        eventually(lambda: len(receiver.taken) == 2)
    assert [each["data"]["event"] for each in receiver.events()] == ["before", "after"]


def test_two_hubs_on_postgresql_send_each_event_once_and_one_takes_over(postgres):
    with Receiver() as receiver, Building("--database", postgres.new_database()) as hub:
        with hub.store() as store:
            receiver.secret = destinations.add_webhook(store, "test", receiver.url, ["reject"]).secret
        hub.start_hub()
        log(hub, "reject", "0")
        eventually(lambda: receiver.taken)
        first, hub.url = hub.process, f"https://{HOST}:0"
        hub.start_hub()
        for number in range(1, 40):
            log(hub, "reject", str(number))
            if number == 20:
                eventually(lambda: len(receiver.taken) > 20)
                first.terminate()
        eventually(lambda: len(receiver.taken) >= 40)
    assert [each["data"]["event"] for each in receiver.events()] == [str(number) for number in range(40)]


def test_lease_of_a_killed_hub_runs_out(hub, monkeypatch):
    now_s = time.time()
    with hub.store() as store:
        holders = []
        for later_s, process in (100, "a"), (110, "b"), (130, "a"), (170, "b"), (180, "b"), (181, "a"):
            monkeypatch.setattr(deliveries.time, "time", lambda later_s=later_s: now_s + later_s)
            holders += [process] * (deliveries.take_lease(store, process) > 0)
        deliveries.give_up_lease(store, "b")
    assert holders == ["a", "a", "b"]


def test_webhook_is_not_redirected_nor_trusted_blindly_and_its_answer_is_not_shown(api, certificate):
    with Receiver(certificate) as receiver:
        untrusted = add_webhook(api, receiver, "alarm")
        assert "certificate is not trusted" in api.post(f"/webhooks/{untrusted}/test").json()["failure"]
        assert receiver.attempts == []
        trusted = add_webhook(api, receiver, "alarm", authority=certificate.pem)
        assert api.post(f"/webhooks/{trusted}/test").json()["failure"] is None
        assert [each["type"] for each in receiver.events()] == ["test.ping"]
        receiver.answer = lambda _: 307
        assert "a redirect, which is not followed" in api.post(f"/webhooks/{trusted}/test").json()["failure"]
        receiver.answer = lambda request: request.wfile.write(b"private\r\n\r\n") and None
        assert api.post(f"/webhooks/{trusted}/test").json()["failure"] == "it hung up, or does not speak HTTP."
        assert len(receiver.attempts) == 3


def test_endless_answer_is_cut_short(monkeypatch):
    def endless(start, piece):
        def answer(request):
            request.wfile.write(start)
            while request.wfile.write(piece):
                time.sleep(0.01)

        return answer

    def send(answer):
        with Receiver() as receiver:
            receiver.answer = answer
            webhook = destinations.Webhook(id="", kinds=(), url=receiver.url, secret="c2VjcmV0")
            with closing(WebhookSender(webhook)) as sending:
                sending.send_test()

    with ThreadPoolExecutor() as thread:  # The browser's event loop may be running in this one.
        assert thread.submit(send, endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 10_000)).exception() is None
        monkeypatch.setattr(sender, "WAIT_S", 0.2)
        assert "did not answer" in str(thread.submit(send, endless(b"HTTP/1.1 200 OK\r\nDrip: ", b"x")).exception())


@pytest.mark.skipif(not MOSQUITTO and not os.environ.get("CI"), reason="apt install mosquitto")
def test_home_assistant_finds_a_real_gate_and_can_only_watch_it(hub, api, certificate, tmp_path):
    def latest(topic):
        return next((content for each, content, _ in reversed(heard) if each == topic), None)

    def shown(entity):
        """As Home Assistant works it out."""
        state = latest(entities[entity]["state_topic"])
        return state and jinja2.Template(entities[entity]["value_template"]).render(value_json=state)

    hub.enrol("cleo", 3), hub.enrol("dan", 4), hub("people", "suspend", "dan")
    gate = hub.hub.start()
    with Broker(tmp_path, certificate) as broker:
        heard = broker.listen()
        settings = {"host": HOST, "port": broker.port, "username": USER, "password": "wrong"}
        api.put("/mqtt", json=settings)
        assert "certificate is not trusted" in api.post("/mqtt/test").json()["failure"]
        api.put("/mqtt", json=settings | {"authority": certificate.pem})
        assert api.post("/mqtt/test").json()["failure"] == "it refused the connection: not authorized."
        assert (
            PASSWORD not in api.put("/mqtt", json=settings | {"authority": certificate.pem, "password": PASSWORD}).text
        )

        config = eventually(
            lambda: next((each for topic, each, _ in heard if topic.startswith("homeassistant/")), None)
        )
        entities = config["components"]
        assert (config["device"]["name"], latest(config["availability_topic"])) == ("main", "online")
        assert "command" not in json.dumps(config)
        eventually(lambda: (shown("state"), shown("problem"), shown("lockdown")) == ("Working", "OFF", "OFF"))

        log(hub, "accept", "match", "cleo", time="2020-01-01T00:00:00.000Z")
        assert (refusal(hub.hub, 3), refusal(hub.hub, 4)) == (None, "suspended")
        log(hub, "admin", "forced_open")
        assert (
            eventually(lambda: latest(entities["alarm"]["state_topic"]))["event_type"]
            in entities["alarm"]["event_types"]
        )
        decisions = [each for topic, each, _ in heard if topic == entities["decision"]["state_topic"]]
        told = [(each["event_type"], each["reason"], each.get("person")) for each in decisions]
        assert told == [("accept", "card_only", "cleo"), ("reject", "suspended", None)]
        assert "cleo" not in json.dumps([message for message in heard if message[2]])
        assert "SUBSCRIBE from facegate" not in broker.log.read_text()

        broker.kill(), broker.start()
        heard = broker.listen()
        hub("lockdown"), gate.terminate()
        eventually(lambda: (shown("problem"), shown("lockdown")) == ("ON", "ON"))
        hub.kill_hub()
        eventually(lambda: latest("facegate/status") == "offline")
        hub("lockdown", "--lift"), hub.start_hub()
        eventually(lambda: (latest("facegate/status"), shown("lockdown")) == ("online", "OFF"))
        api.delete("/mqtt")
        eventually(lambda: all(latest(topic) == "" for topic, _, is_retained in heard if is_retained))


def test_gate_that_stays_down_is_one_alarm_and_one_that_restarts_is_none(hub):
    with hub.store() as store:
        working = replace(gate_statuses(store)[0], gate="yard", state="ready", reason=None)
        start, outages = latest_key(store), Outages()
        history = {0: "stopped", 20: "ready", 40: "stopped", 60: "starting", 65: "stopped", 75: "away", 80: "restart"}
        for now_s, state in (history | {90: "away", 200: "away", 210: "ready"}).items():
            if state == "restart":
                outages = Outages()
            else:
                outages.note(store, [replace(working, state=state)], now_s)
            assert (latest_key(store) > start) == (now_s >= 75)
        alarms = events_between(store, ["alarm"], start, latest_key(store))
        assert [(each.gate, each.event) for each in alarms] == [("yard", "gate_down"), ("yard", "gate_up")]


def test_alarm_is_mailed_and_the_password_goes_only_to_its_server_under_tls(hub, api, certificate):
    with MailServer(certificate) as server, MailServer() as plain:
        settings = {"host": HOST, "port": server.port, "username": USER, "password": PASSWORD, **ADDRESSES}
        assert "needs a user name" in api.put("/email", json=settings | {"username": None}).json()["error"]
        assert "in the clear" in api.put("/email", json=settings | {"security": "none"}).json()["error"]
        api.put("/email", json=settings | {"port": plain.port})
        assert "STARTTLS" in api.post("/email/test").json()["failure"]
        assert api.put("/email", json=settings | {"password": None}).status_code == 409
        api.put("/email", json=settings)
        assert "certificate is not trusted" in api.post("/email/test").json()["failure"]
        assert plain.logins == server.logins == []

        settings["authority"] = certificate.pem
        api.put("/email", json=settings)
        assert PASSWORD not in api.put("/email", json=settings | {"password": None}).text + api.get("/email").text
        log(hub, "admin", "edit"), log(hub, "admin", "forced_open", gate="lobby")
        [(recipients, message)] = eventually(lambda: server.messages)
    assert recipients == ADDRESSES["recipients"]
    assert message["Subject"].startswith("[facegate] lobby: ") and "forced" in message["Subject"]
    changes = [each for each in hub("log", "--kind", "admin").json if each["event"] in ("email add", "email edit")]
    assert [each["user"] for each in changes] == ["owner-token"] * 4


def test_hour_of_alarms_is_a_few_messages_that_count_them_all(certificate):
    alarm = trial_event()._replace(kind="alarm", event="held_open", gate="Tür", time="2027-01-01T08:00:00.000Z")
    with MailServer(certificate, "tls") as server:
        account = {"host": HOST, "port": server.port, "security": "tls", "authority": certificate.pem}
        mailer, now_s, waiting = MailSender(destinations.MailServer(**account, **ADDRESSES), UTC), 0, 1
        while now_s < 3600:
            list(mailer.send([alarm] * waiting))
            now_s, waiting = now_s + mailer.rest_s, round(mailer.rest_s)
    assert len(server.messages) <= 15
    _, second = server.messages[1]
    assert second["Subject"].startswith("[facegate] Tür: ") and second["Subject"].endswith(", and 29 more")
    assert "2027-01-01 08:00:00 UTC" in second.get_content() and "30 times" in second.get_content()
    assert list(mailer.send([])) == [] and mailer.rest_s < 1


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/webhooks", {"url": "file:///etc/hostname"}, "url"),
        ("/webhooks", {"url": f"http://{HOST}:99999/"}, "write a URL"),
        ("/webhooks", {"url": f"http://user:secret@{HOST}:1/"}, "no user or password"),
        ("/webhooks", {"url": f"https://{HOST}:1/", "authority": "\ud800"}, "authority"),
        ("/webhooks", {"url": f"https://{HOST}:1/", "authority": "not PEM"}, "in PEM"),
        ("/mqtt", {"topic": "doors/#"}, "topic"),
        ("/mqtt", {"host": f"{HOST}:1"}, "no port"),
        ("/email", ADDRESSES | {"sender": "a@example.org\r\nBcc: b@example.org"}, "sender"),
        ("/email", ADDRESSES | {"recipients": ["a@example.org\n"]}, "recipients"),
    ],
)
def test_bad_setting_is_refused_and_nothing_is_turned_on(api, path, body, cause):
    method, rest = ("POST", {"kinds": ["alarm"]}) if path == "/webhooks" else ("PUT", {"host": HOST, "port": 1})
    refused = api.request(method, path, content=json.dumps(rest | body), headers={"Content-Type": "application/json"})
    assert (refused.status_code, cause in refused.json()["error"]) == (400, True)
    assert (api.get("/webhooks").json()["items"], api.get("/mqtt").status_code, api.get("/email").status_code) == (
        [],
        404,
        404,
    )


def test_owner_sets_up_a_webhook_and_email_in_the_console(api, visit):
    page = visit("/settings/integrations", width=390)
    with Receiver() as receiver, MailServer() as server:
        page.get_by_role("button", name="Add a webhook").click()
        page.get_by_role("textbox", name="Address").fill(f"{receiver.url}?<b>")
        page.keyboard.press("Enter")
        expect(page.locator("#secret")).to_contain_text("whsec_")
        receiver.secret = page.inner_text("#secret")
        page.get_by_role("link", name="Done").click()
        page.get_by_role("button", name=f"Send a test to {receiver.url}?<b>").click()
        expect(page.get_by_text("Working")).to_be_visible()
        assert [each["type"] for each in receiver.events()] == ["test.ping"]
        assert receiver.secret not in page.content()

        page.get_by_role("button", name="Set up email").click()
        typed = {
            "recipients": "a@example.org, b@example.org",
            "sender": "c@example.org",
            "host": HOST,
            "port": server.port,
        }
        for name, text in typed.items():
            page.fill(f"#email [name={name}]", str(text))
        page.get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Send a test to email").click()
        expect(page.get_by_text("does not offer STARTTLS")).to_be_visible()
        page.get_by_role("button", name="Change email").click()
        page.select_option("#email select", "none")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("Saved")
        page.get_by_role("button", name="Send a test to email").click()
        expect(page.get_by_text("Working")).to_have_count(2)
        assert server.messages[0][0] == ["a@example.org", "b@example.org"]
