"""What the screen shows while `enroll` has the sensor."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import zmq

from device.recognition.hints import Hint, hint_for
from device.sensors.live_view import Feed, enrolment_feed_path
from device.site.folder import Site
from device.site.permissions import admit_viewers
from device.site.private_files import adopt
from device.site.settings import Zone, read_settings
from pipeline.captures.capture import Capture
from pipeline.matching.enrolment import flaw
from pipeline.sighting import Sighting

Watch = Callable[[Capture, Sighting | None, int], None]


@contextmanager
def sitting_screen(site: Site, zone: Zone, wanted: int) -> Iterator[Watch]:
    """Gives a function to call with each frame, the face in it, and the number of captures kept so far."""
    last: Capture | None = None
    with zmq.Context() as context, closing(Feed(context, enrolment_feed_path(site))) as feed:
        adopt(enrolment_feed_path(site))
        admit_viewers(enrolment_feed_path(site), read_settings(site))

        def watch(capture: Capture, sighting: Sighting | None, kept: int) -> None:
            nonlocal last
            last = capture
            feed.show(capture, prompt_for(zone, sighting), (kept, wanted))

        yield watch
        if last:
            feed.show(last, "enrol_done")


def prompt_for(zone: Zone, sighting: Sighting | None) -> str:
    if sighting is None:
        return "enrol_start"
    if sighting.faces_in_view > 1:
        return "enrol_alone"
    if hint := hint_for(zone, sighting):
        return hint
    if not sighting.landmarks.visible.all():
        return Hint.UNCOVER_YOUR_FACE
    return Hint.FACE_THE_CAMERA if flaw(sighting) else "enrol_hold"
