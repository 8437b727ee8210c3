"""A member who is unlike the rest of the site, as after a change of sensor, and strangers of the member's kind."""

from dataclasses import replace

import numpy as np
import pytest

from pipeline.arrays import unit
from pipeline.matching.attempt import decide, verify_everyone
from pipeline.matching.gallery import Gallery
from pipeline.matching.refit import refit
from pipeline.template import Conditions
from tests.pipeline.matching.faces import CALIBRATION, CHANNELS, SHIPPED, sighting, someone, template

RATE = 1e-4


class Kind:
    """Strangers of one kind have a cosine of 0.4, as real ones before one sensor do."""

    def __init__(self, rng, colour):
        self._rng, self._shared, self._conditions = rng, someone(rng), Conditions(colour=colour)

    def person(self, captures):
        face = unit(someone(self._rng) + 0.9 * self._shared)
        return [replace(template(self._rng, face, noise=0.3), conditions=self._conditions) for _ in range(captures)]


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("colours", [(1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("minority", [1, 2, 4, 8])
def test_unlike_member_gets_in_and_strangers_of_their_kind_do_not(minority, colours, calibrated):
    rng = np.random.default_rng(0)
    old, new = (Kind(rng, colour) for colour in colours)
    people = {f"old{n}": old.person(3) for n in range(40)} | {f"new{n}": new.person(3) for n in range(minority)}
    gallery = Gallery(CHANNELS, CALIBRATION, SHIPPED)
    if calibrated:
        gallery = Gallery(CHANNELS, refit(gallery, people).calibration, SHIPPED)
    for person, templates in people.items():
        gallery.enrol(person, templates[:2])
    assert decide(gallery, [sighting(people["new0"][2])], RATE).person == "new0"
    claims = [verify_everyone(gallery, list(map(sighting, new.person(2))), RATE) for _ in range(25)]
    assert not any(each.accepted.any() for each in claims)
    assert np.mean([each.scores[gallery.row_of("new0")] for each in claims]) < 1
