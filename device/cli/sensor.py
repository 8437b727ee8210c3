"""facegate sensor check and facegate sensor record."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from device.cli import REJECTED
from device.cli.options import JsonOption, SiteOption
from device.cli.output import progress_bars, report, table, tell, warn

if TYPE_CHECKING:
    from device.sensors.appraisal import Figure


def check(
    out: Annotated[Path, typer.Option(metavar="PNG", help="Where the picture goes.")] = Path("sensor-check.png"),
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the sensor on a flat wall. Exits with 1 if it is not good enough.

    Example: facegate sensor check --out wall.png
    """
    from device.admin.sensor import check_sensor
    from device.cli.results import check_destination, result_file
    from device.recognition.faces import needs_recalibrating
    from device.site.folder import Site
    from pipeline.captures.images import encode_png
    from pipeline.drawing import draw_capture

    site = Site.open(site_folder)
    check_destination(out)
    found = check_sensor(site, tell)
    verdict = "This sensor is not good enough as it is." if found.failed else "This sensor is good enough."
    with result_file(out) as file:
        file.buffer.write(encode_png(draw_capture(found.view, verdict, good=not found.failed)))
    if found.enrolled_elsewhere:
        warn(needs_recalibrating(found.enrolled_elsewhere))
    figures = table(("Measure", "Found", "Needed", ""), map(_row, found.figures))
    report(
        {"good_enough": not found.failed, "failed": found.failed}
        | {figure.key: figure.value for figure in found.figures}
        | {"enrolled_on_other_sensors": found.enrolled_elsewhere, "picture": str(out)},
        f"{figures}\n\n{verdict} Its view is drawn in {out}",
        as_json,
    )
    if found.failed:
        raise typer.Exit(REJECTED)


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
    from device.admin.sensor import record_sensor
    from device.site.folder import Site

    with progress_bars() as bars:
        captures = record_sensor(Site.open(site_folder), folder, seconds, tell, bars)
    report({"folder": str(folder), "captures": captures}, f"Recorded in {folder}. Captures: {captures}.", as_json)
