"""What the screen shows while `enroll` has the sensor."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import zmq

from device.sensors.live_view import Feed, enrolment_feed_path
from device.site.folder import Site
from device.site.permissions import admit_viewers
from device.site.private_files import adopt
from device.site.settings import read_settings
from pipeline.captures.capture import Capture

# Takes a frame, the key of the words for it, and how many views there are so far, and in all.
Show = Callable[[Capture, str, tuple[int, int]], None]


@contextmanager
def enrolment_screen(site: Site) -> Iterator[Show]:
    last: Capture | None = None
    with zmq.Context() as context, closing(Feed(context, enrolment_feed_path(site))) as feed:
        adopt(enrolment_feed_path(site))
        admit_viewers(enrolment_feed_path(site), read_settings(site))

        def show(capture: Capture, prompt: str, progress: tuple[int, int]) -> None:
            nonlocal last
            last = capture
            feed.show(capture, prompt, progress)

        yield show
        if last:
            feed.show(last, "enrol_done")
