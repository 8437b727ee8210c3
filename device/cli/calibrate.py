"""facegate calibrate."""

from device.cli.options import JsonOption, SiteOption
from device.cli.output import report


def calibrate(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """Refit the thresholds to this site's own enrolments.

    Example: facegate calibrate
    """
    from device.cli.captures import open_roster
    from device.site.folder import Site
    from device.site.private_files import write_private
    from device.site.settings import spell_rate
    from device.store.audit import AuditLog
    from pipeline.matching.refit import MOST_PEOPLE, refit

    site = Site.open(site_folder)
    with open_roster(site) as roster:
        fit = refit(roster.gallery, roster.templates(MOST_PEOPLE))
        AuditLog(roster.store).admin("calibrate", people=fit.people)
    write_private(site.calibration_file, fit.calibration.model_dump_json().encode())
    rate = roster.setup.settings.false_accept_rate
    extrapolated = bool(rate < fit.measured_rate)
    standing = (
        f"is extrapolated, {fit.measured_rate / rate:,.0f} times beyond that" if extrapolated else "is within that"
    )
    report(
        {
            "people": fit.people,
            "impostor_comparisons": fit.impostor_comparisons,
            "false_accept_rate": rate,
            "measured_rate": fit.measured_rate,
            "extrapolated": extrapolated,
        },
        f"Calibrated on {fit.people:,} people, from {fit.impostor_comparisons:,} comparisons of different people.\n"
        f"False accepts are measured down to {spell_rate(fit.measured_rate)}. "
        f"The site's rate of {spell_rate(rate)} {standing}.",
        as_json,
    )
