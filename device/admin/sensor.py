"""Checking, recording and calibrating the sensor. Each takes it on lease from the gate."""

import math
import os
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from device.recognition import Setup, enrolled_elsewhere
from device.sensors import appraisal, replay
from device.sensors.appraisal import Figure
from device.sensors.choice import open_raw_pairs, open_sensor, stereo_cameras
from device.sensors.lease import SPARE_S, sensor_lease, watch
from device.sensors.stereo import pairs
from device.site import BadInput, Conflict, Site, adopt, write_private
from device.site.settings import SensorSettings, read_settings
from device.store import open_store
from pipeline.captures.capture import Capture
from pipeline.mounting import mounting_fault
from pipeline.progress import OnProgress, no_progress
from pipeline.stereo.board import find_board
from pipeline.stereo.rectifier import Rectifier, row_error_px, size_of
from pipeline.stereo.rig import Rig, read_rig
from pipeline.stereo.survey import Fit, Survey
from pipeline.wall import measure_wall

CHECK_S = 3.0
CHECKED_FRAMES = 5
LONGEST_SURVEY_S = 300.0

Guide = Callable[[str], None]  # tells whoever stands at the sensor what to do


@dataclass(frozen=True)
class SensorCheck:
    figures: list[Figure]
    view: Capture
    mounting: str | None  # what is wrong with how the sensor is described
    enrolled_elsewhere: int  # people who have no capture from this kind of sensor

    @property
    def failed(self) -> list[str]:
        return [figure.key for figure in self.figures if not figure.passes] + ["mounting"] * bool(self.mounting)


def check_sensor(site: Site, guide: Guide) -> SensorCheck:
    settings = read_settings(site).sensor
    times_s = []
    captures: deque[Capture] = deque(maxlen=CHECKED_FRAMES)
    with sensor_lease(site, open_sensor(site, settings), "maintenance", CHECK_S + SPARE_S) as sensor:
        guide("Measuring. The middle of the view must be a flat, matt wall, as far away as faces will be.")
        guide("To have it tell a picture that is turned, stand beside that wall and face the sensor.")
        for frame in watch(sensor, CHECK_S):
            times_s.append(frame.arrived_s)
            captures.append(frame.content)  # By the last, the exposure has settled.
        sensor.close()
        walls = [measure_wall(capture) for capture in captures]
        alignment = _rows_figure(site, settings) if settings.kind == "stereo" else appraisal.alignment_figure(walls)
    figures = [appraisal.rate_figure(times_s, settings.kind != "spool"), *appraisal.wall_figures(walls), alignment]
    recognizer = Setup.of(site, read_settings(site)).recognizer
    sighting = recognizer.examine(captures[-1])
    mounting = None if sighting and not sighting.problem else mounting_fault(recognizer, captures[-1])
    with open_store(site) as store:
        return SensorCheck(figures, captures[-1], mounting, enrolled_elsewhere(store, captures[-1]))


def record_sensor(site: Site, folder: Path, seconds: float, guide: Guide, on_progress: OnProgress = no_progress) -> int:
    """Until the time is up, or Ctrl-C. Returns how many captures were saved."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} is not an empty folder. Name a new one, so that nothing is overwritten.")
    if math.isnan(seconds):
        raise BadInput("--seconds is not a number.")
    sensor = open_sensor(site, read_settings(site).sensor)
    os.umask(0o077)  # Faces, unencrypted.
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder} cannot be made: {error.strerror}.") from None
    times_ms: list[int] = []
    with sensor_lease(site, sensor, "maintenance", seconds + SPARE_S), suppress(KeyboardInterrupt):
        guide(f"Recording for {seconds:g} s, or until Ctrl-C. The gate makes no decisions meanwhile.")
        for frame in watch(sensor, seconds):
            # A scanner's burst can arrive within a millisecond, and no capture may take another's name.
            times_ms.append(max([round(frame.arrived_s * 1000), *(last + 1 for last in times_ms[-1:])]))
            replay.record(folder, frame.content, times_ms[-1] - times_ms[0])
            on_progress("Seconds", math.ceil(min((times_ms[-1] - times_ms[0]) / 1000, seconds)), math.ceil(seconds))
    if site.root.resolve() in folder.resolve().parents:  # The gate may be set to replay it.
        for path in folder, *folder.iterdir():
            adopt(path)
    return len(times_ms)


def import_calibration(site: Site, files: list[Path], baseline_mm: float | None) -> Rig:
    """Of a stereo pair, from OpenCV's files."""
    rig = read_rig(files, baseline_mm)
    write_private(site.rig_file, rig.to_yaml().encode())
    return rig


def calibrate_stereo(site: Site, square_mm: float, guide: Guide) -> Fit:
    """With the printed board. A bad calibration is refused, and the old one stays."""
    settings = read_settings(site).sensor
    if settings.kind != "stereo":
        raise Conflict(f"the sensor in gate.yaml is of kind {settings.kind}. Set its kind to stereo first.")
    guide("You need the board that `facegate sensor calibrate --board board.pdf` saves. Switch any projector off.")
    guide("Face the cameras, and hold the board about 45 cm from them. Keep it still for a moment in each pose.")
    survey = None
    cameras = stereo_cameras(site, settings)
    with sensor_lease(site, open_raw_pairs(site, settings), "maintenance", LONGEST_SURVEY_S + SPARE_S) as live:
        # A film of the board is read whole: at its own pace, a slow machine would miss poses.
        filmed = (pair for _, pair in pairs(cameras))
        for pair in filmed if cameras.are_files else (frame.content for frame in watch(live, LONGEST_SURVEY_S)):
            survey = survey or Survey(size_of(pair))
            if (view := find_board(pair)) and survey.add(view):
                if not (wish := survey.wish()):
                    break
                guide(f"Pose {len(survey.views)} taken. Now {wish}.")
    if survey is None:
        raise BadInput(f"{cameras.paths[0]} holds no frames. Film the board again.")
    try:
        fit = survey.fit(square_mm)
    except BadInput as refusal:
        raise BadInput(f"the calibration is refused, and nothing was saved: {refusal}") from None
    write_private(site.rig_file, fit.rig.to_yaml().encode())
    return fit


def _rows_figure(site: Site, settings: SensorSettings) -> Figure:
    with closing(open_raw_pairs(site, settings)) as cameras:
        *_, pair = (frame.content for frame in watch(cameras, 0.5))
    return appraisal.rows_figure(row_error_px(Rectifier(read_rig([site.rig_file]), size_of(pair))(pair)))
