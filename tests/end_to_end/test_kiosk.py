"""The screen in headless Chromium, fed by a real gate and a real `enroll`. The tests share one gate and one browser."""

import base64
import itertools
import json
import shutil
import signal
import time
import urllib.request
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

from device.daemon.queue import PATIENCE_S as ATTEMPT_S
from device.daemon.queue import REST_S
from device.kiosk.server import MOST_PAGES
from tests.device.waiting import until
from tests.end_to_end.browser import Browser
from tests.end_to_end.conftest import new_rig
from tests.end_to_end.rig import PATIENCE_S, SAMPLES, sample

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

# A scene lasts only seconds, so the page itself notes each one, and a busy machine cannot make a test miss it.
RECORDER = """
window.scenes = [];
window.notesHz = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) {
  notesHz.push(this.frequency.value);
  start.call(this, when);
};
const note = () => scenes.push({
  key: document.body.dataset.key,
  text: document.querySelector("#words").textContent.trim().replace(/\\s+/g, " "),
  signs: [...document.querySelectorAll("[data-for]")].filter((sign) => sign.style.display != "none")
    .map((sign) => sign.innerHTML),
  progress: document.querySelector("progress").value,
  elements: document.querySelectorAll("#words *").length,
  picture: document.querySelector("canvas").toDataURL().split(",")[1],
});
new MutationObserver(note).observe(document.body, { subtree: true, attributes: true });
note();
"""
ADA, BEN, STRANGER = sample("a", [3, 4, 5]), sample("b", [3, 4, 5]), sample("d", [3, 4, 5])
WALL = np.full((140, 120), 2000, np.uint16)
LONG_WORDS = "Zugangskontrollsystemwartungsarbeiten " * 2 + "| Bitte wenden Sie sich an den Empfang"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with closing(Browser(CHROMIUM, tmp_path_factory.mktemp("profile"))) as browser:
        yield browser


@pytest.fixture(scope="module")
def kiosk(enrolled_site):
    with new_rig() as rig:
        shutil.copytree(enrolled_site, rig.site)
        (rig.site / "kiosk-words.yaml").write_text(f"out_of_service: {LONG_WORDS}\n")
        rig.server = rig.spawn("kiosk", "--port", 0, "--json")
        rig.gate = rig.start()
        rig.url = json.loads(rig.server.stdout.readline())["url"]
        yield rig


@pytest.fixture
def page(browser, kiosk):
    """Newly opened, before an empty zone."""
    wait_until_gone(kiosk)
    browser.resize(800, 480)
    browser.call("Page.navigate", url=kiosk.url)
    browser.wait_for("!window.scenes && document.body?.dataset.kind == 'ready'")
    browser.value(RECORDER)
    return browser


def wait_until_gone(kiosk):
    kiosk.wait_for_empty_spool()
    while "visit" in kiosk.catch_up():
        time.sleep(0.1)


def reload_gate(kiosk, settings):
    (kiosk.site / "gate.yaml").write_text(settings)
    reloads = kiosk.log.read_text().count("reloaded")
    kiosk.gate.send_signal(signal.SIGHUP)
    until(lambda: kiosk.log.read_text().count("reloaded") > reloads)


def restart_server(kiosk):
    kiosk.server.terminate()
    assert kiosk.server.communicate(timeout=PATIENCE_S)[1] == ""
    assert kiosk.server.returncode == 0
    kiosk.server = kiosk.spawn("kiosk", "--port", urlsplit(kiosk.url).port)
    kiosk.server.stdout.readline()


def stand(kiosk, frames, seconds):
    """Before a camera that gives a few frames a second."""
    ends_s = time.monotonic() + seconds
    for frame in itertools.takewhile(lambda _: time.monotonic() < ends_s, itertools.cycle(frames)):
        kiosk.drop([frame])
        kiosk.wait_for_empty_spool()
        time.sleep(0.3)


def story(page):
    """The scenes since the page was opened."""
    return [key for key, _ in itertools.groupby(page.value("scenes.map((scene) => scene.key)"))]


def shown(page, key, condition="true"):
    return page.wait_for(f"scenes.find((scene) => scene.key == '{key}' && {condition})")


def made(kiosk, portrait, range_mm):
    stem = kiosk.folder / "captures" / "made" / str(time.monotonic_ns())
    stem.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SAMPLES / "camera.yaml", stem.parents[1])
    cv2.imwrite(f"{stem}.portrait.png", portrait)
    cv2.imwrite(f"{stem}.range.png", range_mm)
    return [stem]


def in_the_dark(kiosk, frames):
    face_mm = cv2.imread(f"{frames[0]}.range.png", cv2.IMREAD_UNCHANGED)
    return made(kiosk, np.zeros_like(face_mm), face_mm)


def grey(png):
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)


def test_a_welcome_and_a_refusal_differ_in_words_sign_and_sound_and_the_face_then_goes(page, kiosk):
    kiosk.drop(ADA)
    welcome = shown(page, "welcome", "scene.picture")
    kiosk.drop(sample("d", [3]))
    refusal = shown(page, "refused")
    assert (welcome["text"], refusal["text"]) == ("Welcome ada", "Not admitted Try again, or ask a member of staff")
    assert len(welcome["signs"]) == len(refusal["signs"]) == 1
    assert welcome["signs"] != refusal["signs"]
    page.wait_for("document.querySelector('canvas').width == 0 && notesHz.length >= 4")
    first, second, third, fourth = page.value("notesHz")
    assert second > first > third > fourth
    assert all(sent["request"]["url"].startswith(kiosk.url) for sent in page.heard("Network.requestWillBeSent"))
    assert page.heard("Runtime.exceptionThrown") == page.heard("Audits.issueAdded") == []


def test_the_view_is_a_mirror_even_in_infrared_with_nobody_there(page, kiosk):
    portrait = np.zeros((140, 120), np.uint16)
    portrait[:, :60] = 900
    page.value("setTimeout = () => {}")  # The picture must stay until the screenshot, however late that is.
    kiosk.drop(made(kiosk, portrait, WALL))
    assert grey(base64.b64decode(shown(page, "ready", "scene.picture")["picture"]))[60, 30] > 250
    box = page.value("document.querySelector('canvas').getBoundingClientRect().toJSON()")
    row = grey(page.screenshot())[round(box["y"] + box["height"] / 2), round(box["left"]) : round(box["right"])]
    assert row[len(row) * 2 // 5] < 5 < 250 < row[len(row) * 3 // 5]


def test_a_welcome_goes_when_the_face_changes(page, kiosk):
    kiosk.drop(ADA)
    shown(page, "welcome")
    kiosk.drop(STRANGER)
    shown(page, "refused")
    # The stranger's refusal comes sooner than the welcome would have run out.
    assert story(page)[:4] == ["ready", "welcome", "ready", "refused"]


def test_the_next_person_is_not_shown_the_refusal_of_a_stranger_who_gave_up(page, kiosk):
    kiosk.drop(STRANGER + BEN)
    assert shown(page, "welcome")["text"] == "Welcome ben"
    assert [kiosk.hear("decision")["person"] for _ in range(2)] == [None, "ben"]
    assert "refused" not in story(page)


def test_nobody_is_shown_the_refusal_of_a_stranger_who_has_walked_off(page, kiosk):
    kiosk.drop(STRANGER)
    stand(kiosk, made(kiosk, WALL, WALL), 3)
    assert kiosk.hear("decision")["decision"] == "reject"
    assert story(page) == ["ready"]


def test_a_member_who_lingers_is_not_refused(page, kiosk):
    stand(kiosk, ADA, 2)
    stand(kiosk, in_the_dark(kiosk, ADA), REST_S)
    wait_until_gone(kiosk)
    assert "welcome" in story(page) and "refused" not in story(page)


def test_someone_in_the_dark_gets_the_hint_and_in_the_light_a_welcome_at_once(page, kiosk):
    stand(kiosk, in_the_dark(kiosk, BEN), ATTEMPT_S + 1)
    assert shown(page, "too_dark")["text"] == "It is too dark Please step into the light"
    kiosk.drop(BEN)
    shown(page, "welcome")
    assert [key for key in story(page) if key != "ready"] == ["too_dark", "welcome"]


def test_someone_whose_face_is_not_found_gets_a_hint(page, kiosk):
    body_mm = WALL.copy()
    body_mm[30:, 25:95] = 700
    kiosk.drop(made(kiosk, WALL, body_mm))
    assert shown(page, "no_face")["text"] == "We cannot see your face Line it up with the oval"


@pytest.mark.parametrize(("answer", "outcome"), [("n", "enrol_failed"), ("y", "enrol_saved")])
def test_it_guides_an_enrolment_and_shows_the_outcome(page, kiosk, answer, outcome):
    enrolment = kiosk.spawn("enroll", "cleo", "--consent", "form 1")
    shown(page, "enrol_start")
    while page.value("document.querySelector('progress').hidden"):  # until the screen has found the enrolment
        assert enrolment.poll() is None
        stand(kiosk, made(kiosk, WALL, WALL), 0.1)
    kiosk.drop(sample("c"))
    shown(page, "enrol_left", "scene.picture && scene.progress == 1")
    shown(page, "enrol_done")
    enrolment.communicate(f"{answer}\n", timeout=PATIENCE_S)
    shown(page, outcome)
    assert [key for key in story(page) if key != "ready"][-2:] == ["enrol_done", outcome]
    kiosk.hear("status", status="ready")


@pytest.mark.parametrize(("choice", "text"), [("full", "Welcome Ada [bold]O'Lace"), ("none", "Welcome")])
def test_the_site_chooses_the_name_and_the_door_never_hears_the_full_one(page, kiosk, choice, text):
    reload_gate(kiosk, f"kiosk: {{name: {choice}}}")
    kiosk.drop(ADA)
    assert shown(page, "welcome")["text"] == text
    assert "Lace" not in str(kiosk.hear("decision", person="ada"))


def test_a_name_is_only_text(page, kiosk):
    kiosk.run("people", "edit", "ben", "--name", "<i>Ben</i>")
    reload_gate(kiosk, "kiosk: {name: full}")
    kiosk.drop(BEN)
    welcome = shown(page, "welcome")
    assert (welcome["text"], welcome["elements"]) == ("Welcome <i>Ben</i>", 2)


def test_a_fifth_page_says_that_too_many_are_open_and_works_once_one_is_closed(browser, kiosk):
    def other_page():
        events = urllib.request.urlopen(f"{kiosk.url}events", timeout=PATIENCE_S)
        return b"too_many_pages" not in others.enter_context(events).readline()

    browser.call("Page.navigate", url="about:blank")
    with ExitStack() as others:
        for _ in range(MOST_PAGES):
            until(other_page)
        browser.call("Page.navigate", url=kiosk.url)
        browser.wait_for("document.querySelector('h1')?.textContent == 'Too many windows are open'")
    browser.wait_for("document.body.dataset.key == 'ready'")


def test_a_hung_server_is_out_of_service_in_the_sites_words_which_fit_any_screen(page, kiosk):
    kiosk.server.send_signal(signal.SIGSTOP)
    try:
        assert shown(page, "out_of_service")["text"] == LONG_WORDS.replace("| ", "")
        for width, height in (480, 800), (1920, 1080):
            page.resize(width, height)
            page.wait_for(
                f"innerWidth == {width} && [...document.querySelectorAll('h1, p')].every((line) => "
                "line.scrollWidth <= line.clientWidth && line.getBoundingClientRect().bottom <= innerHeight)"
            )
    finally:
        kiosk.server.send_signal(signal.SIGCONT)
    page.wait_for("document.body.dataset.key == 'ready'")


def test_a_gate_that_falls_silent_is_out_of_service_until_it_is_heard_again(page, kiosk):
    kiosk.gate.send_signal(signal.SIGSTOP)
    try:
        shown(page, "out_of_service")
    finally:
        kiosk.gate.send_signal(signal.SIGCONT)
    page.wait_for("document.body.dataset.key == 'ready'")


def test_a_card_is_acknowledged_and_a_silenced_screen_makes_no_sound(page, kiosk):
    reload_gate(kiosk, "{mode: verify, kiosk: {sound: false}}")
    restart_server(kiosk)
    shown(page, "show_card")
    kiosk.run("claim", "--card", 4711)
    assert shown(page, "card_read")["text"] == "Card read Look at the camera"
    kiosk.drop(ADA)
    shown(page, "welcome")
    page.wait_for("document.body.dataset.key == 'show_card'")
    assert story(page)[-4:] == ["show_card", "card_read", "welcome", "show_card"]
    assert page.value("notesHz") == []


def test_an_open_page_takes_a_new_language_and_its_direction_even_for_out_of_service(page, kiosk):
    (kiosk.site / "kiosk-words.yaml").write_text("language: ar\n")
    restart_server(kiosk)
    page.wait_for("document.body.dataset.kind == 'ready' && document.dir == 'rtl'")
    page.value("scenes.length = 0")
    restart_server(kiosk)
    assert shown(page, "out_of_service")["text"].startswith("خارج الخدمة")


def test_the_demo_shows_the_screen_until_it_is_stopped(browser, bare):
    demo = bare.spawn("demo", "--screen", "--json")
    try:
        invitation = next(line for line in demo.stderr if line.startswith("Open "))
        browser.call("Page.navigate", url=invitation.split()[1])
        browser.wait_for("document.body?.dataset.key == 'welcome' && document.querySelector('canvas').width")
        assert "accept: ada" in demo.stderr.readline()
    finally:
        demo.terminate()  # Killed, it would leave its gate running.
        output, _ = demo.communicate(timeout=PATIENCE_S)
    assert demo.returncode == 0
    assert json.loads(output)["picture"] == "facegate-demo.png"
