"""The driver of a RealSense camera. The SDK is an extra, and is loaded only in the driver's process."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from device.sensors.camera import Exposure
from device.sensors.sensor import fingerprint
from device.site import BadInput, Fault
from device.site.settings import SensorSettings
from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture

# Without this the SDK also looks for cameras on the network.
_USB_ONLY = {"dds": False}
_LEFT_IMAGER = 1  # The range is measured from it.
_WAIT_MS = 200
# Where visitors stand. A D400 searches this many pixels of disparity, so a smaller image measures nearer.
NEAREST_MM, _MOST_DISPARITY_PX = 300, 126


def captures(settings: SensorSettings, recording: Path | None) -> Iterator[Exposure[Capture]]:
    rs = _sdk()
    context = rs.context(_USB_ONLY)
    try:
        device = context.load_device(str(recording)) if recording else _plugged_in(rs, context, settings.serial)
        yield from stream(context, device, settings)
    except RuntimeError as error:
        raise Fault(
            f"the RealSense SDK failed on {recording or 'the camera'}: {error}. "
            f"Check that it has depth and {settings.portrait} at this size, and that no other program is using it."
        ) from None


def stream(context: Any, device: Any, settings: SensorSettings) -> Iterator[Exposure[Capture]]:
    """The SDK's pipeline keeps only its newest set of frames."""
    rs = _sdk()
    colour = settings.portrait == "colour"
    size = (0, 0) if device.is_playback() else (settings.width, settings.height)  # 0: whatever there is
    depth_size = size if device.is_playback() else depth_mode(rs, device, size)
    config, pipeline = rs.config(), rs.pipeline(context)
    config.enable_stream(rs.stream.depth, -1, *depth_size, rs.format.z16, 0)
    if colour:
        config.enable_stream(rs.stream.color, -1, *size, rs.format.rgb8, 0)
    else:
        config.enable_stream(rs.stream.infrared, _LEFT_IMAGER, *depth_size, rs.format.y8, 0)
    pipeline.set_device(device)
    pipeline.start(config)
    to_colour = rs.align(rs.stream.color)
    while True:
        came, frames = pipeline.try_wait_for_frames(_WAIT_MS)
        if not came:
            if device.is_playback() and device.as_playback().current_status() == rs.playback_status.stopped:
                return
            continue
        taken_s = time.monotonic()
        portrait = frames.get_color_frame() if colour else frames.get_infrared_frame(_LEFT_IMAGER)
        depth = (to_colour.process(frames) if colour else frames).get_depth_frame()
        seen = fingerprint(np.asarray(frame.data) for frame in (frames.get_depth_frame(), portrait))
        yield Exposure(content=_capture(depth, portrait), taken_s=taken_s, fingerprint=seen)


def reset(settings: SensorSettings) -> Iterator[Exposure[Capture]]:
    """The camera leaves the bus, and comes back as if plugged in again."""
    rs = _sdk()
    _plugged_in(rs, rs.context(_USB_ONLY), settings.serial).hardware_reset()
    raise Fault("the camera had hung, and has been reset.")


def depth_mode(rs: Any, device: Any, largest: tuple[int, int]) -> tuple[int, int]:
    """The finest size that measures from NEAREST_MM, or else the one that measures nearest."""
    nearest_mm = {}
    for sensor in device.query_sensors():
        for profile in sensor.get_stream_profiles() if sensor.supports(rs.option.stereo_baseline) else []:
            if profile.stream_type() == rs.stream.depth:
                with suppress(RuntimeError):  # A mode for calibrating has no lens.
                    lens = profile.as_video_stream_profile().intrinsics
                    baseline_mm = abs(sensor.get_option(rs.option.stereo_baseline))
                    # One much wider than high is only a strip of the view.
                    if lens.width <= min(largest[0], 2 * lens.height) and lens.height <= largest[1]:
                        nearest_mm[lens.width, lens.height] = lens.fx * baseline_mm / _MOST_DISPARITY_PX
    return min(nearest_mm, key=lambda size: (max(nearest_mm[size], NEAREST_MM), -size[0] * size[1]), default=largest)


def _capture(depth: Any, portrait: Any) -> Capture:
    """The SDK's frames are views on a small pool, so both are copied. Aligned depth has the portrait's lens."""
    lens = portrait.profile.as_video_stream_profile().intrinsics
    pixels = np.array(portrait.data)
    return Capture(
        name="realsense",
        range_mm=np.asarray(depth.data) * np.float32(depth.get_units() * 1000),
        # The infrared imager is linear in light, which a portrait of 16 bits is taken to be.
        portrait=pixels if pixels.ndim == 3 else pixels * np.uint16(257),
        camera=Pinhole(fx=lens.fx, fy=lens.fy, cx=lens.ppx, cy=lens.ppy),
    )


def _plugged_in(rs: Any, context: Any, serial: str | None) -> Any:
    """Left to itself, the SDK would wait 15 s for a camera, and take any."""
    found = {device.get_info(rs.camera_info.serial_number): device for device in context.devices}
    if serial in found or (serial is None and len(found) == 1):
        return found[serial or next(iter(found))]
    if not found:
        raise Fault("no RealSense camera is found. Check its cable, and that facegate's udev rule is installed.")
    raise Fault(f"the RealSense cameras here are {', '.join(found)}. Set sensor.serial in gate.yaml to one of them.")


def _sdk() -> Any:
    try:
        import pyrealsense2
    except ImportError as error:
        raise BadInput(
            f"the RealSense SDK cannot be loaded: {error}. "
            f"Install libusb-1.0-0 with apt, and run: {sys.executable} -m pip install pyrealsense2 "
            "(PyPI has none for ARM: there, build librealsense with its Python bindings, for that Python)."
        ) from None
    return pyrealsense2
