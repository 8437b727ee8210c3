"""Taking enrolment captures from the sensor: it asks for five views of the face, and stops when it has them."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from device.admin.enrolment_job import ANSWER_WAIT_S, LONGEST_SESSION_S
from device.admin.enrolment_view import enrolment_screen
from device.recognition import Hint, Setup, hint_for, way_into
from device.sensors.choice import open_sensor
from device.sensors.lease import sensor_lease
from device.sensors.sensor import ENDED, Sensor
from device.site import BadInput, Fault, Site
from device.site.settings import Zone
from pipeline.captures.capture import Capture
from pipeline.matching.enrolment import flaw
from pipeline.sighting import Sighting
from pipeline.template import View

# A view that does not come in this time is done without: not everyone can turn their head.
VIEW_WAIT_S = 8.0
# A scanner may give just one capture: when no more come for this long, the session ends with what it has.
QUIET_S = 3.0
# A camera's neighbouring frames are too much alike to add anything.
CAMERA_SPACING_S = 0.3
# Half of the most that a capture may be turned. One that has only just left the front view adds little to it.
LEAST_TURN_DEGREES = 15.0
_MOST_OF_FRONT, _MOST_OF_A_SIDE = 6, 2
_IDLE_WAIT_S = 0.02

# In the order of asking: the screen's prompt, and the admin's. Someone who turns to their left faces the image's right.
REQUESTS = {
    View.FRONT: ("enrol_hold", "stand alone before the sensor, face it, and keep a calm expression"),
    View.RIGHT: ("enrol_left", "turn their head a little to their left"),
    View.LEFT: ("enrol_right", "turn their head a little to their right"),
    View.UP: ("enrol_up", "raise their chin a little"),
    View.DOWN: ("enrol_down", "lower their chin a little"),
}

Guide = Callable[[str], None]  # tells the admin what to do
# Takes a frame, the key of the screen's words for it, and how many views there are so far, and in all.
Show = Callable[[Capture, str, tuple[int, int]], None]
# Takes the latest frame, its words and the number of views, at every turn though no frame comes. It raises to cancel.
Watch = Callable[[Capture | None, str, int], None]


class Views:
    """The captures kept so far, and the view to ask for. They may come in any order."""

    def __init__(self, spacing_s: float) -> None:
        self.had: set[View] = set()
        self._kept: dict[View, list[Sighting]] = {view: [] for view in REQUESTS}
        self._missing = list(REQUESTS)
        self._spacing_s = spacing_s
        self._kept_s = -math.inf
        self._asked_s = math.inf  # The first request has no time limit until there is a capture to fall back on.

    @property
    def wanted(self) -> View | None:
        return self._missing[0] if self._missing else None

    @property
    def sightings(self) -> list[Sighting]:
        return [sighting for kept in self._kept.values() for sighting in kept]

    def add(self, sighting: Sighting, now_s: float) -> bool:
        """Whether it is kept. Of a side, the most turned are."""
        view, turn = sighting.template.conditions.view, _turn_degrees(sighting)
        kept = self._kept[view]
        is_new = view not in self.had and (view is View.FRONT or turn >= LEAST_TURN_DEGREES)
        if not is_new and (now_s - self._kept_s < self._spacing_s or len(kept) == _MOST_OF_FRONT):
            return False
        kept.append(sighting)
        if view is not View.FRONT:
            kept[:] = sorted(kept, key=_turn_degrees, reverse=True)[:_MOST_OF_A_SIDE]
        self._kept_s, self._asked_s = now_s, min(self._asked_s, now_s)
        if is_new:
            self.had.add(view)
            self._stop_asking(view, now_s)
        return sighting in kept

    def tick(self, now_s: float) -> None:
        if self.wanted and now_s - self._asked_s >= VIEW_WAIT_S:
            self._stop_asking(self.wanted, now_s)

    def _stop_asking(self, view: View, now_s: float) -> None:
        if view is self.wanted:
            self._asked_s = now_s
        self._missing = [each for each in self._missing if each is not view]


@contextmanager
def enrolment_session(
    site: Site, setup: Setup, guide: Guide, watch: Watch = lambda *_: None
) -> Iterator[list[Sighting]]:
    """The gate stays paused for up to ANSWER_WAIT_S of the block, so that it does not judge whoever is enrolling.

    Save within the block: how it ends is the outcome that the screen shows.
    """
    sensor = open_sensor(site, setup.settings.sensor)
    with sensor_lease(site, sensor, "enrolment", LONGEST_SESSION_S + ANSWER_WAIT_S):
        guide("The gate makes no decisions until this enrolment ends.")
        with enrolment_screen(site) as screen:
            sightings = take_views(sensor, setup, guide, screen.show, watch=watch)
            screen.tell("enrol_done")
            sensor.close()
            yield sightings


def take_views(
    sensor: Sensor,
    setup: Setup,
    guide: Guide,
    show: Show,
    clock: Callable[[], float] = time.monotonic,
    watch: Watch = lambda *_: None,
) -> list[Sighting]:
    views = Views(0 if setup.settings.sensor.kind == "spool" else CAMERA_SPACING_S)
    began_s = heard_s = clock()
    asked = trouble = latest = None
    prompt = "enrol_start"
    advice: str | None = None
    while (wanted := views.wanted) and (now_s := clock()) - began_s < LONGEST_SESSION_S:
        watch(latest, prompt, len(views.had))
        if wanted is not asked:
            asked = wanted
            guide(f"Have the person {REQUESTS[wanted][1]}.")
        if frame := sensor.take(now_s):
            sighting = setup.recognizer.examine(frame.content)
            advised, advice = advice, _advice(sighting, setup.settings.zone)
            if sighting and not advice and views.add(sighting, now_s):
                guide(f"Good capture {len(views.sightings)}. Views: {len(views.had)} of {len(REQUESTS)}.")
            elif advice and advice != advised:
                guide(f"Not used: {advice}.")
            views.tick(now_s)
            latest, prompt = frame.content, prompt_for(setup.settings.zone, sighting, views.wanted or wanted)
            show(frame.content, prompt, (len(views.had), len(REQUESTS)))
            heard_s = clock()  # The time that a slow board takes over a frame is no silence of the sensor's.
        elif sensor.trouble == ENDED or (views.sightings and now_s - heard_s >= QUIET_S):
            break
        elif sensor.trouble and sensor.trouble != trouble:
            trouble = sensor.trouble
            guide(f"Waiting: {trouble.explanation}")
        else:
            time.sleep(_IDLE_WAIT_S)
    if not views.sightings and sensor.trouble and sensor.trouble != ENDED:
        raise Fault(f"{sensor.trouble.explanation} Nothing was saved.")
    if not views.sightings:
        raise BadInput(
            f"no good capture came in {LONGEST_SESSION_S} s: {advice or 'the sensor gave no frames'}. "
            "Nothing was saved. Try again, or enrol from files with --from."
        )
    if len(views.had) < len(REQUESTS):
        guide("Not every view came. That is enough to enrol, and enrolling again adds the rest.")
    return views.sightings


def prompt_for(zone: Zone, sighting: Sighting | None, wanted: View) -> str:
    """The key of the screen's words."""
    if sighting is None:
        return "enrol_start"
    if sighting.faces_in_view > 1:
        return "enrol_alone"
    if hint := hint_for(zone, sighting):
        return hint
    if not sighting.landmarks.visible.all():
        return Hint.UNCOVER_YOUR_FACE
    if flaw(sighting) or (wanted is View.FRONT and sighting.template.conditions.view is not View.FRONT):
        return Hint.FACE_THE_CAMERA
    return REQUESTS[wanted][0]


def _advice(sighting: Sighting | None, zone: Zone) -> str | None:
    if sighting is None:
        return "no face is in view"
    if step := way_into(zone, sighting):
        return "the person must come closer" if step is Hint.CLOSER else "the person must step back"
    return flaw(sighting)


def _turn_degrees(sighting: Sighting) -> float:
    return math.hypot(sighting.template.conditions.yaw_degrees, sighting.template.conditions.pitch_degrees)
