"""`facegate inspect`: what the gate sees in one capture."""

from pathlib import Path
from typing import Annotated

import typer

from device.cli import output
from device.cli.options import JsonOption, SiteOption
from device.cli.results import check_destination, result_file
from device.recognition import Setup
from device.site import BadInput
from pipeline.captures.files import find_captures, read_capture
from pipeline.captures.images import encode_png
from pipeline.drawing import describe, draw_sighting
from pipeline.matching.enrolment import flaw
from pipeline.mounting import mounting_fault
from pipeline.sighting import LANDMARK_NAMES, Sighting


def inspect(
    capture: Annotated[Path, typer.Argument(metavar="CAPTURE", help="Either of a capture's files, or its stem.")],
    out: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Where the picture goes. Default: NAME.inspect.png, here.")
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It also says what it would object to.

    Example: facegate inspect scans/ada/01
    """
    stem, *others = find_captures([capture])
    if others:
        raise BadInput(f"{capture} holds {len(others) + 1} captures. Name one, such as {stem}.")
    out = out or Path(f"{stem.name}.inspect.png")
    check_destination(out)
    frame = read_capture(stem)
    recognizer = Setup.load(site).recognizer
    sighting = recognizer.examine(frame)
    fault = mounting_fault(recognizer, frame) if not sighting or sighting.problem else None
    with result_file(out) as file:
        file.buffer.write(encode_png(draw_sighting(frame, sighting)))
    if sighting is None:
        raise BadInput(f"{stem} shows no face: {fault or 'check the images and the camera'}. They are drawn in {out}")
    objection = fault or flaw(sighting)
    result = {"capture": str(stem), "picture": str(out), "enrolment_flaw": objection} | _facts(sighting)
    enrolment = f"Too poor to enrol from: {objection}." if objection else "Good enough to enrol from."
    output.report(result, f"{stem}: {describe(sighting)}.\n{enrolment}\nDrawn in {out}", as_json)


def _facts(sighting: Sighting) -> dict[str, object]:
    found = sighting.landmarks
    return {
        "problem": sighting.problem,
        "faces_in_view": int(sighting.faces_in_view),
        "distance_mm": None if sighting.distance_mm is None else round(float(sighting.distance_mm)),
        "turn_degrees": round(float(sighting.turn_degrees), 1),
        "quality": {channel: round(float(quality), 3) for channel, quality in sighting.template.quality.items()},
        "landmarks": {
            name: {"x": round(x, 2), "y": round(y, 2), "confidence": round(confidence, 3), "visible": visible}
            for name, (x, y), confidence, visible in zip(
                LANDMARK_NAMES, found.pixels.tolist(), found.confidence.tolist(), found.visible.tolist(), strict=True
            )
        },
    }
