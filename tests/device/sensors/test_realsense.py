"""Through the real SDK: its software device stands in for the hardware, and its recorder makes the recordings."""

import itertools
import threading
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest

from device.demo.cast import SAMPLES
from device.sensors import realsense
from device.sensors.choice import open_sensor
from device.sensors.lease import watch
from device.site.settings import SensorSettings
from pipeline.captures.files import read_capture
from pipeline.errors import Fault
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE, decide

rs = pytest.importorskip("pyrealsense2", reason="needs facegate[realsense] and libusb-1.0-0", exc_type=ImportError)

WIDTH, HEIGHT = 640, 480
UNIT_MM = 0.25  # Not the usual 1, so that a driver which assumes it is caught.
DEPTH_FOCAL_PX, COLOUR_FOCAL_PX, COLOUR_OFFSET_MM = 400, 600, 15


class SoftwareCamera:
    def __init__(self, depth_focal_px=DEPTH_FOCAL_PX, colour_focal_px=COLOUR_FOCAL_PX, offset_mm=COLOUR_OFFSET_MM):
        self.device = rs.software_device()
        imager, colour = self.device.add_sensor("Stereo Module"), self.device.add_sensor("RGB Camera")
        imager.add_read_only_option(rs.option.depth_units, UNIT_MM / 1000)
        self._streams = [
            self._add(imager, rs.stream.depth, 0, rs.format.z16, 2, depth_focal_px),
            self._add(imager, rs.stream.infrared, 1, rs.format.y8, 1, depth_focal_px),
            self._add(colour, rs.stream.color, 0, rs.format.rgb8, 3, colour_focal_px),
        ]
        for (_, profile), across_mm in zip(self._streams[1:], (0, offset_mm), strict=True):
            extrinsics = rs.extrinsics()
            extrinsics.rotation, extrinsics.translation = np.eye(3).ravel().tolist(), [across_mm / 1000, 0, 0]
            self._streams[0][1].register_extrinsics_to(profile, extrinsics)
        self.device.create_matcher(rs.matchers.default)

    @staticmethod
    def _add(sensor, kind, index, pixel_format, pixel_bytes, focal_px):
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.width, lens.height, lens.ppx, lens.ppy, lens.fx, lens.fy = WIDTH, HEIGHT, 319.5, 239.5, focal_px, focal_px
        stream.type, stream.index, stream.uid, stream.fmt, stream.bpp = (
            kind,
            index,
            int(kind),
            pixel_format,
            pixel_bytes,
        )
        stream.width, stream.height, stream.fps, stream.intrinsics = WIDTH, HEIGHT, 15, lens
        return sensor, sensor.add_video_stream(stream, True)

    @contextmanager
    def showing(self, range_mm, infrared, colour):
        stop = threading.Event()

        def feed():
            for number in itertools.takewhile(lambda _: not stop.wait(1 / 15), itertools.count(1)):
                images = (range_mm / UNIT_MM).astype(np.uint16), infrared.copy(), colour.copy()
                for (sensor, profile), image in zip(self._streams, images, strict=True):
                    image[0, number % WIDTH] ^= 1  # the least noise that there could be
                    if profile.stream_type() in [active.stream_type() for active in sensor.get_active_streams()]:
                        sensor.on_video_frame(_frame(profile, image, number))

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            yield
        finally:
            stop.set()
            feeder.join()


def _frame(profile, image, number):
    frame = rs.software_video_frame()
    frame.pixels, frame.stride, frame.bpp = image, image.strides[0], image.strides[1]
    frame.profile, frame.depth_units = profile.as_video_stream_profile(), UNIT_MM / 1000
    frame.frame_number, frame.timestamp, frame.domain = number, number * 1000 / 15, rs.timestamp_domain.hardware_clock
    return frame


def card(focal_px, across_mm):
    """Where a lens sees a card 100 mm square, 500 mm away."""
    y_mm, x_mm = (np.indices((HEIGHT, WIDTH)) - np.array([239.5, 319.5])[:, None, None]) * 500 / focal_px
    return (np.abs(x_mm - across_mm) < 50) & (np.abs(y_mm) < 50)


@pytest.mark.parametrize(
    ("portrait", "focal_px", "red"), [("colour", COLOUR_FOCAL_PX, [200, 0, 0]), ("infrared", DEPTH_FOCAL_PX, 200 * 257)]
)
def test_range_is_in_millimetres_and_in_register_with_the_portrait(portrait, focal_px, red):
    camera = SoftwareCamera()
    in_depth, in_colour = card(DEPTH_FOCAL_PX, 0), card(COLOUR_FOCAL_PX, COLOUR_OFFSET_MM)
    settings = SensorSettings(kind="realsense", portrait=portrait, width=WIDTH, height=HEIGHT)
    images = np.where(in_depth, 500, 900), in_depth * np.uint8(200), in_colour[..., None] * np.uint8([200, 0, 0])
    exposures = realsense.stream(rs.context({"dds": False}), camera.device, settings)
    with closing(exposures), camera.showing(*images):
        # More are held than the SDK's pool has frames.
        captures = [exposure.content for exposure in itertools.islice(exposures, 20)]
    capture = captures[-1]
    near = np.abs(capture.range_mm - 500) < 0.01
    bright = np.atleast_3d(capture.portrait == red).all(axis=2)
    assert (near & bright).sum() / (near | bright).sum() > 0.95
    assert capture.camera.fx == focal_px
    assert np.ptp(np.nonzero(near)[1]) * 500 / capture.camera.fx == pytest.approx(100, abs=3)


def test_member_in_a_recording_is_recognised_through_the_supervised_driver(site, enrolled):
    visit = read_capture(SAMPLES / "sample-a" / "03")
    lens = visit.camera.resampled(2, 2)
    centring = np.array([[1, 0, 319.5 - lens.cx], [0, 1, 239.5 - lens.cy]])
    range_mm, colour = (
        cv2.warpAffine(
            cv2.resize(image, np.multiply(visit.range_mm.shape[::-1], 2), interpolation=method),
            centring,
            (WIDTH, HEIGHT),
            flags=method,
        )
        for image, method in ((visit.range_mm, cv2.INTER_NEAREST), (visit.portrait, cv2.INTER_LINEAR))
    )
    camera = SoftwareCamera(lens.fx, lens.fx, offset_mm=0)
    config, recorder = rs.config(), rs.pipeline(rs.context({"dds": False}))
    config.enable_stream(rs.stream.depth)
    config.enable_stream(rs.stream.color)
    config.enable_record_to_file(str(site.root / "visit.db3"))
    recorder.set_device(camera.device)
    recorder.start(config)
    with camera.showing(range_mm, colour[..., 0], colour):
        for _ in range(20):
            recorder.wait_for_frames(30_000)
    recorder.stop()
    del config, recorder  # That finishes the file.

    with closing(open_sensor(site, SensorSettings(kind="realsense", recording="visit.db3"))) as sensor:
        captures = [frame.content for frame in watch(sensor, 30)]
        assert sensor.trouble.reason == "sensor_ended"
    sightings = [enrolled.live.setup.recognizer.examine(captures[0])]
    assert decide(enrolled.live.gallery, sightings, DEFAULT_FALSE_ACCEPT_RATE).person == "ada"


def test_camera_that_is_not_there_is_explained():
    with pytest.raises(Fault, match="RealSense camera"):
        next(realsense.captures(SensorSettings(kind="realsense", serial="no such number"), None))


def test_file_that_is_no_recording_is_explained(tmp_path):
    (tmp_path / "junk.db3").write_text("junk")
    with pytest.raises(Fault, match=r"junk\.db3"):
        next(realsense.captures(SensorSettings(kind="realsense"), tmp_path / "junk.db3"))


@pytest.mark.parametrize(("baseline_mm", "chosen"), [(50, (1280, 720)), (95, (640, 360)), (200, (640, 360))])
def test_depth_is_taken_at_the_finest_size_that_measures_from_where_visitors_stand(baseline_mm, chosen):
    """A D435 measures from 0.28 m at 1280 x 720. A D455 from 0.52 m, 0.35 m at 848 x 480, and 0.26 m at 640 x 360."""
    device = rs.software_device()
    imager = device.add_sensor("Stereo Module")
    imager.add_read_only_option(rs.option.stereo_baseline, baseline_mm)
    for number, (width, height) in enumerate([(1280, 800), (1280, 720), (848, 480), (848, 100), (640, 360)]):
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.width, lens.height, lens.fx, lens.fy = width, height, width / 2, width / 2
        stream.type, stream.uid, stream.fmt, stream.bpp = rs.stream.depth, number, rs.format.z16, 2
        stream.width, stream.height, stream.fps, stream.intrinsics = width, height, 30, lens
        imager.add_video_stream(stream)
    assert realsense.depth_mode(rs, device, (1280, 720)) == chosen
