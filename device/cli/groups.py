"""A command that has subcommands."""

import os

import typer

from device.cli.options import SITE_VARIABLE, SiteOption


def pass_site_on(site: SiteOption = None) -> None:
    """A --site before the command reaches it as the variable does, so a --site after the command still wins."""
    if site:
        os.environ[SITE_VARIABLE] = str(site)


def group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        callback=pass_site_on,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
