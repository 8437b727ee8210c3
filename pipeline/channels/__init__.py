"""The ways of describing a face. A new channel is a module here, and an entry in this list."""

from pipeline.channels.contours import CONTOURS
from pipeline.channels.distances import DISTANCES
from pipeline.channels.jets import PORTRAIT_GABOR, RANGE_GABOR
from pipeline.channels.learned import APPEARANCE, SHAPE
from pipeline.channels.paths import PATH_CURVATURE
from pipeline.channels.pixels import BASELINES
from pipeline.channels.topographic.schemes import TOPOGRAPHIC
from pipeline.channels.wavelets import WAVELETS

_DISSERTATION = (RANGE_GABOR, PORTRAIT_GABOR, DISTANCES, PATH_CURVATURE, *WAVELETS, *CONTOURS, *BASELINES)
CHANNELS = {channel.name: channel for channel in (SHAPE, APPEARANCE, *_DISSERTATION, *TOPOGRAPHIC)}
