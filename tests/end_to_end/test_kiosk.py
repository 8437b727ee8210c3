"""The screen in headless Chromium, fed by a real gate and a real `enroll`. The tests share one gate and one browser."""

import base64
import json
import shutil
import signal
from contextlib import closing

import cv2
import numpy as np
import pytest

from tests.end_to_end.browser import Browser
from tests.end_to_end.conftest import new_rig
from tests.end_to_end.rig import PATIENCE_S, SAMPLES, sample

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

# A scene lasts only seconds, so the page itself notes each one, and a busy machine cannot make a test miss it.
RECORDER = """
window.scenes = [];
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
        (rig.site / "kiosk-words.yaml").write_text(f"language: de\nout_of_service: {LONG_WORDS}\n")
        rig.server = rig.spawn("kiosk", "--port", 0, "--json")
        rig.gate = rig.start()
        rig.url = json.loads(rig.server.stdout.readline())["url"]
        yield rig


@pytest.fixture
def page(browser, kiosk):
    browser.resize(800, 480)
    browser.call("Page.navigate", url=kiosk.url)
    browser.wait_for("!window.scenes && document.body?.dataset.key == 'ready'")
    browser.value(RECORDER)
    return browser


def shown(page, key, condition="true"):
    return page.wait_for(f"scenes.find((scene) => scene.key == '{key}' && {condition})")


def drop_images(kiosk, portrait, range_mm):
    stem = kiosk.folder / "captures" / "made" / "00"
    stem.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(SAMPLES / "camera.yaml", stem.parents[1])
    cv2.imwrite(f"{stem}.portrait.png", portrait)
    cv2.imwrite(f"{stem}.range.png", range_mm)
    kiosk.drop([stem])


def grey(png):
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)


def test_a_welcome_and_a_refusal_differ_in_words_and_sign_and_the_face_then_goes(page, kiosk):
    kiosk.drop(sample("a", [3, 4, 5]))
    welcome = shown(page, "welcome", "scene.picture")
    kiosk.drop(sample("d", [3]))
    refusal = shown(page, "refused")
    assert (welcome["text"], refusal["text"]) == ("Welcome ada", "Not admitted Try again, or ask a member of staff")
    assert len(welcome["signs"]) == len(refusal["signs"]) == 1
    assert welcome["signs"] != refusal["signs"]
    page.wait_for("document.querySelector('canvas').width == 0")
    assert all(sent["request"]["url"].startswith(kiosk.url) for sent in page.heard("Network.requestWillBeSent"))
    assert page.heard("Runtime.exceptionThrown") == page.heard("Audits.issueAdded") == []


def test_the_view_is_a_mirror_even_in_infrared_with_nobody_there(page, kiosk):
    portrait = np.zeros((140, 120), np.uint16)
    portrait[:, :60] = 900
    page.value("setTimeout = () => {}")  # The picture must stay until the screenshot, however late that is.
    drop_images(kiosk, portrait, WALL)
    assert grey(base64.b64decode(shown(page, "ready", "scene.picture")["picture"]))[60, 30] > 250
    box = page.value("document.querySelector('canvas').getBoundingClientRect().toJSON()")
    row = grey(page.screenshot())[round(box["y"] + box["height"] / 2), round(box["left"]) : round(box["right"])]
    assert row[len(row) * 2 // 5] < 5 < 250 < row[len(row) * 3 // 5]


def test_it_guides_an_enrolment_and_then_greets_the_name_as_text(page, kiosk):
    enrolment = kiosk.spawn("enroll", "<i>cleo</i>", "--consent", "form 1")
    shown(page, "enrol_start")
    while page.value("document.querySelector('progress').hidden"):  # until the screen has found the sitting
        assert enrolment.poll() is None
        drop_images(kiosk, WALL, WALL)
        kiosk.wait_for_empty_spool()
    kiosk.drop(sample("c"))
    shown(page, "enrol_left", "scene.picture && scene.progress == 1")
    shown(page, "enrol_done")
    enrolment.communicate("y\n", timeout=PATIENCE_S)
    kiosk.hear("status", status="paused")
    kiosk.hear("status", status="ready")
    kiosk.drop(sample("c", [3, 4, 5]))
    welcome = shown(page, "welcome")
    assert (welcome["text"], welcome["elements"]) == ("Welcome <i>cleo</i>", 2)


def test_a_hint_is_given_in_words(page, kiosk):
    face_mm = cv2.imread(f"{sample('b')[0]}.range.png", cv2.IMREAD_UNCHANGED)
    drop_images(kiosk, np.zeros_like(face_mm), face_mm)
    assert shown(page, "too_dark")["text"] == "It is too dark Please step into the light"


def test_a_hung_server_is_out_of_service_in_the_sites_words_which_fit_any_screen(page, kiosk):
    kiosk.server.send_signal(signal.SIGSTOP)
    try:
        assert shown(page, "out_of_service")["text"] == LONG_WORDS.replace("| ", "")
        assert page.value("document.documentElement.lang") == "de"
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
