"""facegate status, doctor, metrics and permissions."""

from datetime import timedelta

import typer

from device.cli import FAULT
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, table, tell
from pipeline.errors import Fault


def status(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Say whether the gate is deciding and, if not, why. Exits with 3 unless it is ready.

    Example: facegate status --json
    """
    from device.door.status_socket import enquire, summary
    from device.site.folder import Site

    answer = enquire(Site.open(site_folder))
    answer.pop("metrics", None)
    lines = [summary(answer), *(f"warning: {words}" for words in answer["warnings"].values())]
    if "gate" in answer:
        lines.append(
            f"Gate {answer['gate']}, in mode {answer['mode']}, up for {timedelta(seconds=answer['uptime_s'])}."
        )
    report(answer, "\n".join(lines), as_json)
    if answer["state"] != "ready":
        raise typer.Exit(FAULT)


def doctor(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Check the whole site, and say how to mend what is wrong. Exits with 3 on a problem, and 0 on mere warnings.

    Example: sudo facegate doctor
    """
    from device.admin.doctor import CHECKS, examine
    from device.site.folder import Site

    site = Site.open(site_folder)
    tell("Checking. On a large site this takes a while.")
    findings = [finding for name in CHECKS for finding in examine(site, name)]
    healthy = all(finding.verdict != "problem" for finding in findings)
    result = {"healthy": healthy, "findings": [finding._asdict() for finding in findings]}
    # One cause, such as a mistake in gate.yaml, can fail many checks. It is told once.
    first_check = {finding.explanation: finding.check for finding in reversed(findings)}
    rows = [
        (check, verdict, f"as for {first_check[words]}" if words and first_check[words] != check else words)
        for check, verdict, words in findings
    ]
    report(result, table(("Check", "Verdict", ""), rows), as_json)
    if not healthy:
        raise typer.Exit(FAULT)


def metrics(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Print the gate's counters and latencies for Prometheus.

    Example: facegate metrics > /var/lib/prometheus/node-exporter/facegate.prom
    """
    from prometheus_client.parser import text_string_to_metric_families

    from device.door.status_socket import enquire
    from device.site.folder import Site

    answer = enquire(Site.open(site_folder))
    if "metrics" not in answer:
        raise Fault(answer["explanation"])
    samples = [sample for family in text_string_to_metric_families(answer["metrics"]) for sample in family.samples]
    result = [{"name": sample.name, "labels": sample.labels, "value": sample.value} for sample in samples]
    report(result, answer["metrics"].rstrip(), as_json)


def permissions(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Mend the owners and modes of the site's files. The groups are those that gate.yaml names.

    Example: sudo facegate permissions
    """
    from device.admin.new_site import mend_permissions
    from device.site.folder import Site
    from device.site.users import current_user

    wrong = [str(path) for path in mend_permissions(Site.open(site_folder), current_user())]
    report({"mended": wrong}, "\n".join(f"mended {path}" for path in wrong) or "All is as it should be.", as_json)
