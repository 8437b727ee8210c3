"""`facegate reproduce`: the papers' tables, from a dataset."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from device.cli import output
from device.cli.extras import check_report_extra
from device.cli.options import JsonOption
from device.cli.results import check_destination, in_columns, result_file, warn_of
from device.site import BadInput
from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.captures.dataset import Dataset


def reproduce(
    folder: Annotated[Path, typer.Argument(metavar="DATASET", help="A folder a person, or the Texas or FRGC set.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the results.")] = Path("reproduction"),
    as_json: JsonOption = False,
) -> None:
    """Every method is trained on one part and tested on the rest.

    As in the dissertation, 18 people train (or half, if that is fewer), and each of the others is enrolled from one
    capture. It needs 8 people who have two captures or more. It writes reproduction.html and reproduction.json.

    Example: facegate reproduce faces
    """
    check_report_extra("reproduce")
    from pipeline.evaluation.reproduction import page, protocol, tables
    from pipeline.evaluation.reproduction.split import Split

    dataset = Dataset.open(folder)
    split = Split.of(dataset)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"the folder {out} cannot be made: {error.strerror}. Name another with --out.") from None
    page_file, figures_file = out / "reproduction.html", out / "reproduction.json"
    for path in page_file, figures_file:
        check_destination(path)
    with output.progress_bars() as bars:
        reproduction = protocol.reproduce(dataset, split, Bundle.load(shipped.MODELS), bars)

    findings = reproduction.findings
    warn_of(findings.untrainable + [f"{each} It counts as a failure to acquire." for each in findings.unreadable])
    conditions = {"Dataset": str(folder)} | tables.split_facts(findings)
    figures = {"dataset": str(folder)} | asdict(findings)
    output.report(figures, in_columns(list(conditions.items()), tables.result_tables(findings)), as_json)
    for path, text in (page_file, page.render(reproduction, conditions)), (figures_file, json.dumps(figures, indent=1)):
        with result_file(path) as file:
            file.write(text)
    output.tell(f"Wrote {page_file}, with the plots, and {figures_file}.")
