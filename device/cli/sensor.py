"""facegate sensor check and facegate sensor record."""

import math
import os
from collections import deque
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from device.cli import REJECTED
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, table, tell, warn
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.sensors.appraisal import Figure
    from device.site.folder import Site

CHECK_S = 3.0
CHECKED_FRAMES = 5


def check(
    out: Annotated[Path, typer.Option(metavar="PNG", help="Where the picture goes.")] = Path("sensor-check.png"),
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the sensor on a flat wall. Exits with 1 if it is not good enough.

    Example: facegate sensor check --out wall.png
    """
    from device.cli.results import check_destination, result_file
    from device.sensors import appraisal
    from device.sensors.choice import open_sensor
    from device.sensors.lease import borrow
    from device.sensors.watching import SPARE_S, watch
    from device.site.folder import Site
    from device.site.settings import read_settings
    from device.store.database import open_store
    from device.store.provenance import Provenance, needs_recalibrating
    from pipeline.captures.capture import Capture
    from pipeline.captures.images import encode_png
    from pipeline.drawing import draw_capture
    from pipeline.wall import measure_wall

    site = Site.open(site_folder)
    settings = read_settings(site).sensor
    check_destination(out)
    times_s = []
    captures: deque[Capture] = deque(maxlen=CHECKED_FRAMES)
    with borrow(site, open_sensor(site, settings), "maintenance", CHECK_S + SPARE_S) as sensor:
        tell("Measuring. The middle of the view must be a flat, matt wall, as far away as faces will be.")
        for frame in watch(sensor, CHECK_S):
            times_s.append(frame.arrived_s)
            captures.append(frame.content)  # By the last, the exposure has settled.
        sensor.close()
        walls = [measure_wall(capture) for capture in captures]
        alignment = _rows(site) if settings.kind == "stereo" else appraisal.alignment_figure(walls)
    figures = [appraisal.rate_figure(times_s, settings.kind != "spool"), *appraisal.wall_figures(walls), alignment]
    good = all(figure.passes for figure in figures)
    verdict = "This sensor is good enough." if good else "This sensor is not good enough as it is."
    with result_file(out) as file:
        file.buffer.write(encode_png(draw_capture(captures[-1], verdict, good=good)))
    with open_store(site) as store:
        if elsewhere := Provenance(store).enrolled_elsewhere(captures[-1]):
            warn(needs_recalibrating(elsewhere))
    report(
        {"good_enough": good, "failed": [figure.key for figure in figures if not figure.passes]}
        | {figure.key: figure.value for figure in figures}
        | {"enrolled_on_other_sensors": elsewhere, "picture": str(out)},
        f"{table(('Measure', 'Found', 'Needed', ''), map(_row, figures))}\n\n{verdict} Its view is drawn in {out}",
        as_json,
    )
    if not good:
        raise typer.Exit(REJECTED)


def _rows(site: "Site") -> "Figure":
    from device.sensors.appraisal import rows_figure
    from device.sensors.choice import open_raw_pairs
    from device.sensors.watching import watch
    from device.site.settings import read_settings
    from pipeline.stereo.rectifier import Rectifier, row_error_px, size_of
    from pipeline.stereo.rig import read_rig

    with closing(open_raw_pairs(site, read_settings(site).sensor)) as cameras:
        *_, pair = (frame.content for frame in watch(cameras, 0.5))
    return rows_figure(row_error_px(Rectifier(read_rig([site.rig_file]), size_of(pair))(pair)))


def _row(figure: "Figure") -> tuple[str, ...]:
    found = "not measured" if figure.value is None else f"{figure.value:.1f} {figure.unit}"
    remark = f"FAILS. {figure.remedy}" if not figure.passes else figure.remedy if figure.value is None else "ok"
    return figure.title, found, figure.limits, remark


def record(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    seconds: Annotated[float, typer.Option(min=0.1, max=600, help="How long, from the first frame.")] = 10,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save the sensor's frames as captures. A sensor of kind replay plays them at the same pace.

    Example: facegate sensor record morning --seconds 20
    """
    from device.sensors import replay
    from device.sensors.choice import open_sensor
    from device.sensors.lease import borrow
    from device.sensors.watching import SPARE_S, watch
    from device.site.folder import Site
    from device.site.private_files import adopt
    from device.site.settings import read_settings

    site = Site.open(site_folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not an empty folder. Name a new one, so that nothing is overwritten.")
    if math.isnan(seconds):
        raise BadInput("--seconds is not a number.")
    sensor = open_sensor(site, read_settings(site).sensor)
    os.umask(0o077)  # Faces, unencrypted.
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder} cannot be made: {error.strerror}.") from None
    times_ms: list[int] = []
    with borrow(site, sensor, "maintenance", seconds + SPARE_S), suppress(KeyboardInterrupt):
        tell(f"Recording for {seconds:g} s, or until Ctrl-C. The gate makes no decisions meanwhile.")
        for frame in watch(sensor, seconds):
            # A scanner's burst can arrive within a millisecond, and no capture may take another's name.
            times_ms.append(max([round(frame.arrived_s * 1000), *(last + 1 for last in times_ms[-1:])]))
            replay.record(folder, frame.content, times_ms[-1] - times_ms[0])
    if site.root.resolve() in folder.resolve().parents:  # The gate may be set to replay it.
        for path in folder, *folder.iterdir():
            adopt(path)
    report(
        {"folder": str(folder), "captures": len(times_ms)}, f"Recorded in {folder}. Captures: {len(times_ms)}.", as_json
    )
