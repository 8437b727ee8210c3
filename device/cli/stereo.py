"""facegate sensor calibrate."""

from pathlib import Path
from typing import Annotated

import typer

from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, tell
from pipeline.errors import BadInput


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
    """Calibrate a stereo pair with a printed board. A bad calibration is refused, and the old one stays.

    Example: facegate sensor calibrate --square-mm 24.5
    """
    from device.admin.sensor import calibrate_stereo, import_calibration
    from device.site.folder import Site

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
    from device.cli.results import check_destination, result_file
    from pipeline.stereo.board import page_as_pdf

    if path.suffix.lower() != ".pdf":
        raise BadInput(f"{path}: the board is a PDF, so that it prints at its true size. End the name with .pdf.")
    check_destination(path)
    with result_file(path) as file:
        file.buffer.write(page_as_pdf())
