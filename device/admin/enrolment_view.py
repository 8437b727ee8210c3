"""What the screen shows while `enroll` has the sensor."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import zmq

from device.sensors.live_view import ENROLMENT_FAILED, ENROLMENT_SAVED, Feed
from device.site import Site, admit_viewers, adopt
from device.site.settings import read_settings


@contextmanager
def enrolment_screen(site: Site) -> Iterator[Feed]:
    with zmq.Context() as context, closing(Feed(context, site.enrolment_view_socket)) as feed:
        adopt(site.enrolment_view_socket)
        admit_viewers(site.enrolment_view_socket, read_settings(site))
        outcome = ENROLMENT_FAILED
        try:
            yield feed
            outcome = ENROLMENT_SAVED
        finally:
            feed.tell(outcome)
