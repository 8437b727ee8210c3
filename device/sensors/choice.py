"""The sensor that gate.yaml asks for."""

from functools import partial

from device.sensors import realsense, stereo
from device.sensors.camera import Camera
from device.sensors.replay import Replay
from device.sensors.sensor import Sensor, Source
from device.sensors.spool import Spool
from device.sensors.stereo import Cameras
from device.sensors.turned import Turned
from device.site import Site
from device.site.settings import SensorSettings
from pipeline.stereo.rectifier import Pair


def open_sensor(site: Site, settings: SensorSettings, longest_delay_s: float | None = None) -> Sensor:
    """No camera is touched until the first `take`. Only a spool can fall behind, and so needs `longest_delay_s`."""
    sensor = _as_mounted(site, settings, longest_delay_s)
    return Turned(sensor, settings.rotate) if settings.rotate else sensor


def _as_mounted(site: Site, settings: SensorSettings, longest_delay_s: float | None) -> Sensor:
    match settings.kind:
        case "spool":
            return Spool(site.spool_folder, longest_delay_s)
        case "stereo":
            return Camera(partial(stereo.captures, stereo_cameras(site, settings), site.rig_file, site.bundle_folder))
        case "realsense":
            driver = partial(realsense.captures, settings, settings.recording and site.root / settings.recording)
            return Camera(driver, reset=None if settings.recording else partial(realsense.reset, settings))
        case "replay":
            assert settings.folder
            return Replay(site.root / settings.folder)


def open_raw_pairs(site: Site, settings: SensorSettings) -> Source[Pair]:
    return Camera(partial(stereo.raw_pairs, stereo_cameras(site, settings)))


def stereo_cameras(site: Site, settings: SensorSettings) -> Cameras:
    paths = tuple(site.root / path for path in (settings.left, settings.right, settings.side_by_side) if path)
    return Cameras(paths=paths, size=(settings.width, settings.height), max_skew_ms=settings.max_skew_ms)
