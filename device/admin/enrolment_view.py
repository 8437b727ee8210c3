"""What the screen shows while `enroll` has the sensor."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import zmq

from device.sensors.live_view import ENROLMENT_FAILED, ENROLMENT_SAVED, Feed, enrolment_feed_path
from device.site.folder import Site
from device.site.permissions import admit_viewers
from device.site.private_files import adopt
from device.site.settings import read_settings


@contextmanager
def enrolment_screen(site: Site) -> Iterator[Feed]:
    with zmq.Context() as context, closing(Feed(context, enrolment_feed_path(site))) as feed:
        adopt(enrolment_feed_path(site))
        admit_viewers(enrolment_feed_path(site), read_settings(site))
        outcome = ENROLMENT_FAILED
        try:
            yield feed
            outcome = ENROLMENT_SAVED
        finally:
            feed.tell(outcome)
