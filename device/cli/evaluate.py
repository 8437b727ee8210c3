"""`facegate evaluate`: error rates on a dataset."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from device.cli import output
from device.cli.extras import check_report_extra
from device.cli.options import JsonOption, SiteOption
from device.cli.results import check_destination, in_columns, result_file, warn_of
from device.recognition import Setup
from device.site import BadInput
from device.site.settings import spell_rate
from pipeline.captures.dataset import Dataset
from pipeline.cues import Cues
from pipeline.evaluation import protocol
from pipeline.evaluation.degrade import Degradation
from pipeline.evaluation.examining import Examiner
from pipeline.evaluation.protocol import Figures
from pipeline.evaluation.score_file import write_scores
from pipeline.evaluation.summary import capture_table, method_tables
from pipeline.evaluation.trial import Gate
from pipeline.evaluation.verdict import verdict
from pipeline.methods import METHODS, PORTRAIT_NETWORK
from pipeline.recognizer import Recognizer

_NO_NETWORK = "none. More members get in with SFace: give --site a site that has it"


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DATASET", help="A folder for each person, of their captures.")],
    probes: Annotated[Path | None, typer.Option(metavar="LIST", help="The attempts, in place of probes.txt.")] = None,
    method: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeatable. Default: the site's.")] = None,
    scores: Annotated[Path | None, typer.Option(metavar="CSV", help="Write every comparison of one method.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a page: verdict, plots, worst cases.")
    ] = None,
    enrolled: Annotated[
        list[int] | None, typer.Option(metavar="N", min=1, help="Also try sites of only N people. Repeatable.")
    ] = None,
    among: Annotated[
        Path | None,
        typer.Option(metavar="DATASET", help="Enrol this dataset's gallery too on those sites, as with a new sensor."),
    ] = None,
    attacks: Annotated[bool, typer.Option("--attacks", help="Also try simulated prints and masks.")] = False,
    degrade: Annotated[Degradation | None, typer.Option(help="Make the sensor or the light worse.")] = None,
    landmarks: Annotated[Cues, typer.Option(help="What landmarks are found from; both is the gate's.")] = "both",
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It uses the site's models or the bundled ones, and never the store.

    --scores has the columns probe, person, score and accepted. --degrade rounds the range to 8 mm (steps), halves the
    resolution, cuts the portrait to 8 bits, or lights the probes from 60 degrees to one side.

    Example: facegate evaluate faces --report report.html
    """
    methods = list(dict.fromkeys(method or []))
    _check_request(methods, scores, report)
    dataset = Dataset.open(folder, probes)
    majority = Dataset.open(among) if among else None
    if seen := set(dataset.gallery).intersection(name for attempt in dataset.attempts for name in attempt):
        output.warn(f"{len(seen)} of the probes, such as {min(seen)}, are in the gallery too: that flatters the rates.")
    setup = Setup.load(site, methods, landmarks)
    methods, running = methods or [setup.recognizer.method], setup.recognizer.method
    rate = setup.settings.false_accept_rate
    # A site's calibration was fitted to the method that it runs, and says nothing of the others.
    galleries = {m: partial(setup.recognizer.gallery, m, setup.calibration if m == running else None) for m in methods}
    gates = {
        name: Gate(empty_gallery=empty, false_accept_rate=rate, screens_captures=name == "gate")
        for name, empty in galleries.items()
    }
    with output.progress_bars() as bars:
        examiner = Examiner(partial(_worker_recognizer, site, methods, landmarks), degrade, bars)
        sizes = sorted(set(enrolled or ([1] if among else [])))
        evaluation = protocol.evaluate(
            dataset, gates, examiner, bars, site_sizes=sizes, among=majority, with_attacks=attacks
        )

    conditions = {
        "Dataset": str(folder),
        "Models": f"those of {site}" if site else "bundled",
        "Portrait network": "in use" if PORTRAIT_NETWORK in setup.recognizer.channels() else _NO_NETWORK,
        "False-accept rate set": spell_rate(rate),
    }
    chosen = {
        "Verdict on": len(methods) > 1 and methods[0],
        "Probes": probes,
        "Degraded by": degrade,
        "Landmarks from": None if landmarks == "both" else landmarks,
    }
    conditions |= {name: str(choice) for name, choice in chosen.items() if choice}
    _warn_of_gaps(evaluation.figures)
    settings = {"dataset": str(folder), "false_accept_rate": rate, "degrade": degrade, "landmark_cues": landmarks}
    sentences = verdict(evaluation.figures, methods[0], rate)
    words = "\n".join([*sentences, "", _in_words(conditions, evaluation.figures)])
    output.report(settings | {"verdict": sentences} | asdict(evaluation.figures), words, as_json)
    if scores:
        with result_file(scores) as file:
            write_scores(file, evaluation.trials[methods[0]], evaluation.roster)
    if report:
        from pipeline.evaluation.report import render_report

        page = render_report(evaluation, sentences, conditions, dataset, setup.recognizer, degrade)
        with result_file(report) as file:
            file.write(page)


def _check_request(methods: Sequence[str], scores: Path | None, report: Path | None) -> None:
    if unknown := [name for name in methods if name not in METHODS]:
        raise BadInput(f"there is no method {unknown[0]!r}. Choose from: {', '.join(METHODS)}.")
    if scores and len(methods) > 1:
        raise BadInput("--scores takes one method. Run evaluate once for each.")
    if report:
        check_report_extra("--report")
    if scores and report and scores.resolve() == report.resolve():
        raise BadInput(f"--scores and --report both name {scores}. Give each its own file.")
    for path in filter(None, (scores, report)):
        check_destination(path)


def _worker_recognizer(site: Path | None, methods: Sequence[str], cues: Cues) -> Recognizer:
    logging.disable(logging.WARNING)  # The command has given these warnings once already.
    return Setup.load(site, methods, cues).recognizer


def _warn_of_gaps(figures: Figures) -> None:
    found = figures.acquisition
    gaps = [f"{message} It counts as a failure to acquire." for message in found.unreadable]
    gaps += [
        f"{person} has no capture fit to enrol, so all their attempts fail." for person in found.people_not_enrolled
    ]
    warn_of(gaps)


def _in_words(conditions: dict[str, str], figures: Figures) -> str:
    tables = [table for method in figures.methods for table in method_tables(figures, method)]
    return in_columns([*conditions.items(), *capture_table(figures).rows], tables)
