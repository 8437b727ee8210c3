"""facegate doctor and permissions."""

import typer

from device.admin.doctor import CHECKS, examine
from device.admin.new_site import mend_permissions
from device.cli import FAULT
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, table, tell
from device.site import Site, current_user


def doctor(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Exits with 3 on a problem, and 0 on mere warnings.

    It looks for damage in the stored captures only while the gate is stopped, since that would hold up decisions.

    Example: sudo facegate doctor
    """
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


def permissions(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """The groups are those that gate.yaml names.

    Example: sudo facegate permissions
    """
    wrong = [str(path) for path in mend_permissions(Site.open(site_folder), current_user())]
    report({"mended": wrong}, "\n".join(f"mended {path}" for path in wrong) or "All is as it should be.", as_json)
