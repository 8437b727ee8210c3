"""facegate sensor check, record and calibrate."""

from pathlib import Path
from typing import Annotated

import typer

from device.admin.sensor import calibrate_stereo, check_sensor, import_calibration, record_sensor
from device.cli import REJECTED
from device.cli.options import JsonOption, SiteOption
from device.cli.output import progress_bars, report, table, tell, warn
from device.cli.results import check_destination, result_file
from device.recognition import needs_recalibrating
from device.sensors.appraisal import Figure
from device.site import BadInput, Site
from pipeline.captures.images import encode_png
from pipeline.drawing import draw_capture
from pipeline.stereo.board import page_as_pdf


def check(
    out: Annotated[Path, typer.Option(metavar="PNG", help="Where the picture goes.")] = Path("sensor-check.png"),
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Exits with 1 if it is not good enough.

    It watches the middle of the view for 3 s. To measure alignment too, hold a dark book 20 cm before the wall, beside
    the middle. With a spool, scan the wall once the command has started.

    Example: facegate sensor check --out wall.png
    """
    site = Site.open(site_folder)
    check_destination(out)
    found = check_sensor(site, tell)
    verdict = "This sensor is not good enough as it is." if found.failed else "This sensor is good enough."
    with result_file(out) as file:
        file.buffer.write(encode_png(draw_capture(found.view, verdict, good=not found.failed)))
    if found.mounting:
        warn(f"{found.mounting}.")
    if found.enrolled_elsewhere:
        warn(needs_recalibrating(found.enrolled_elsewhere))
    figures = table(("Measure", "Found", "Needed", ""), map(_row, found.figures))
    report(
        {"good_enough": not found.failed, "failed": found.failed}
        | {figure.key: figure.value for figure in found.figures}
        | {"mounting": found.mounting, "enrolled_on_other_sensors": found.enrolled_elsewhere, "picture": str(out)},
        f"{figures}\n\n{verdict} Its view is drawn in {out}",
        as_json,
    )
    if found.failed:
        raise typer.Exit(REJECTED)


def _row(figure: Figure) -> tuple[str, ...]:
    found = "not measured" if figure.value is None else f"{figure.value:.1f} {figure.unit}"
    remark = f"FAILS. {figure.remedy}" if not figure.passes else figure.remedy if figure.value is None else "ok"
    return figure.title, found, figure.limits, remark


def record(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    seconds: Annotated[float, typer.Option(min=0.1, max=600, help="How long, from the first frame.")] = 10,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """A sensor of kind replay plays them at the same pace.

    The files hold faces, unencrypted, and an erasure does not reach them.

    Example: facegate sensor record morning --seconds 20
    """
    with progress_bars() as bars:
        captures = record_sensor(Site.open(site_folder), folder, seconds, tell, bars)
    report({"folder": str(folder), "captures": captures}, f"Recorded in {folder}. Captures: {captures}.", as_json)


def calibrate(
    board: Annotated[Path | None, typer.Option(metavar="PDF", help="Only save the board, to be printed.")] = None,
    square_mm: Annotated[
        float, typer.Option(metavar="MM", min=5, max=200, help="The side of a square, as it was printed.")
    ] = 25.0,
    files: Annotated[
        list[Path] | None, typer.Option("--from", metavar="YAML", help="Take OpenCV's calibration. May be repeated.")
    ] = None,
    baseline_mm: Annotated[
        float | None, typer.Option(metavar="MM", min=1, help="With --from: the distance between the lenses.")
    ] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """A bad calibration is refused, and the old one stays.

    It takes at least 20 poses of the board within 5 minutes, and writes stereo.yaml. --from reads ROS's two camera_info
    files, or OpenCV's files with M1, D1, M2, D2, R and T.

    Example: facegate sensor calibrate --square-mm 24.5
    """
    if board:
        _save_board(board)
        report({"board": str(board)}, f"Print {board} at 100%, and glue it to something flat and stiff.", as_json)
        return
    if baseline_mm and not files:
        raise BadInput("--baseline-mm goes with --from. With the board, the baseline is measured.")
    site = Site.open(site_folder)
    if files:
        rig, error_px = import_calibration(site, files, baseline_mm), None
        origin = "Took the calibration. Try it: `facegate sensor check`."
    else:
        fit = calibrate_stereo(site, square_mm, tell)
        rig, error_px = fit.rig, fit.error_px
        origin = f"Calibrated from {fit.views} poses, with an error of {error_px:.2f} pixels."
    focal_px = float(rig.left.matrix[0, 0])
    report(
        {"file": str(site.rig_file), "error_px": error_px, "baseline_mm": rig.baseline_mm, "focal_px": focal_px},
        f"{origin}\nBaseline {rig.baseline_mm:.1f} mm, focal length {focal_px:.0f} pixels. Saved in {site.rig_file}",
        as_json,
    )


def _save_board(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise BadInput(f"{path}: the board is a PDF, so that it prints at its true size. End the name with .pdf.")
    check_destination(path)
    with result_file(path) as file:
        file.buffer.write(page_as_pdf())
