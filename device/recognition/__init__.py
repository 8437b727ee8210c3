"""The recogniser of pipeline/, put to work on a site: its models, and the gallery of its people."""

from device.recognition.faces import Face, enrolled_elsewhere, needs_recalibrating, usable_sightings
from device.recognition.hints import Hint, HintPacer, hint_for, way_into
from device.recognition.live_gallery import LiveGallery
from device.recognition.setup import Setup
from device.recognition.workers import on_every_core
