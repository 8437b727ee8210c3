"""facegate status and metrics."""

from datetime import timedelta

import typer

from device.cli import FAULT
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report
from device.door.status_socket import enquire, summary
from device.site import Fault, Site


def status(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Exits with 3 unless it is ready.

    The state is ready, starting, paused, stalled (no work done for 15 s) or stopped. The door's controller is alive,
    awaited, silent, held_open or forced_open, or none if none has ever reported.

    Example: facegate status --json
    """
    answer = enquire(Site.open(site_folder))
    answer.pop("metrics", None)
    lines = [summary(answer), *(f"warning: {words}" for words in answer["warnings"].values())]
    if "gate" in answer:
        lines.append(
            f"Gate {answer['gate']}, in mode {answer['mode']}, up for {timedelta(seconds=answer['uptime_s'])}."
        )
    if "controller" in answer:
        lines.append(f"Door controller: {answer['controller'].replace('_', ' ')}.")
    report(answer, "\n".join(lines), as_json)
    if answer["state"] != "ready":
        raise typer.Exit(FAULT)


def metrics(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Example: facegate metrics > /var/lib/prometheus/node-exporter/facegate.prom"""
    from prometheus_client.parser import text_string_to_metric_families

    answer = enquire(Site.open(site_folder))
    if "metrics" not in answer:
        raise Fault(answer["explanation"])
    samples = [sample for family in text_string_to_metric_families(answer["metrics"]) for sample in family.samples]
    result = [{"name": sample.name, "labels": sample.labels, "value": sample.value} for sample in samples]
    report(result, answer["metrics"].rstrip(), as_json)
