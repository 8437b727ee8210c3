"""facegate sensor calibrate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, tell
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from device.site.folder import Site
    from pipeline.stereo.survey import Fit

LONGEST_SURVEY_S = 300.0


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
    from device.site.folder import Site
    from device.site.private_files import write_private
    from pipeline.stereo.rig import read_rig

    if board:
        _save_board(board)
        report({"board": str(board)}, f"Print {board} at 100%, and glue it to something flat and stiff.", as_json)
        return
    if baseline_mm and not files:
        raise BadInput("--baseline-mm goes with --from. With the board, the baseline is measured.")
    site = Site.open(site_folder)
    if files:
        rig, error_px = read_rig(files, baseline_mm), None
        origin = "Took the calibration. Try it: `facegate sensor check`."
    else:
        fit = _survey(site, square_mm)
        rig, error_px = fit.rig, fit.error_px
        origin = f"Calibrated from {fit.views} poses, with an error of {error_px:.2f} pixels."
    write_private(site.rig_file, rig.to_yaml().encode())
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


def _survey(site: "Site", square_mm: float) -> "Fit":
    from device.sensors.choice import open_raw_pairs, stereo_cameras
    from device.sensors.lease import borrow
    from device.sensors.video import pairs
    from device.sensors.watching import SPARE_S, watch
    from device.site.settings import read_settings
    from pipeline.stereo.board import find_board
    from pipeline.stereo.rectifier import size_of
    from pipeline.stereo.survey import Survey

    settings = read_settings(site).sensor
    if settings.kind != "stereo":
        raise BadInput(f"the sensor in gate.yaml is of kind {settings.kind}. Set its kind to stereo first.")
    tell("You need the board that `facegate sensor calibrate --board board.pdf` saves. Switch any projector off.")
    tell("Face the cameras, and hold the board about 45 cm from them. Keep it still for a moment in each pose.")
    survey = None
    cameras = stereo_cameras(site, settings)
    with borrow(site, open_raw_pairs(site, settings), "maintenance", LONGEST_SURVEY_S + SPARE_S) as live:
        # A film of the board is read whole: at its own pace, a slow machine would miss poses.
        filmed = (pair for _, pair in pairs(cameras))
        for pair in filmed if cameras.are_files else (frame.content for frame in watch(live, LONGEST_SURVEY_S)):
            survey = survey or Survey(size_of(pair))
            if (view := find_board(pair)) and survey.add(view):
                if not (wish := survey.wish()):
                    break
                tell(f"Pose {len(survey.views)} taken. Now {wish}.")
    if survey is None:
        raise BadInput(f"{cameras.paths[0]} holds no frames. Film the board again.")
    try:
        return survey.fit(square_mm)
    except BadInput as refusal:
        raise BadInput(f"the calibration is refused, and nothing was saved: {refusal}") from None
