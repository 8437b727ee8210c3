"""The ways of describing a face. A new channel is a module here, and an entry in this list."""

from pipeline.channels.distances import DISTANCES
from pipeline.channels.jets import PORTRAIT_GABOR, RANGE_GABOR
from pipeline.channels.learned import APPEARANCE, SHAPE
from pipeline.channels.topographic.schemes import TOPOGRAPHIC

CHANNELS = {
    channel.name: channel for channel in (SHAPE, APPEARANCE, RANGE_GABOR, PORTRAIT_GABOR, DISTANCES, *TOPOGRAPHIC)
}
