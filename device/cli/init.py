"""facegate init, and facegate portrait-model."""

from typing import Annotated

import typer

from device.admin.models import change_portrait_model
from device.admin.new_site import create_site, is_complete
from device.cli.acting import acting_on
from device.cli.asking import with_password
from device.cli.options import JsonOption, SiteOption
from device.cli.output import report, tell, warn
from device.recognition.portrait_source import obtain
from device.site import BadInput, Conflict, Site
from device.site.ipc import door_path
from device.site.settings import read_settings

_CHOICES = "An SFace or ArcFace-style ONNX file, or none to do without. Left out, SFace is downloaded."
PortraitOption = Annotated[str | None, typer.Option("--portrait-model", metavar="FILE|none", help=_CHOICES)]
DatabaseOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        callback=with_password,
        help="Keep the directory in PostgreSQL. Such a site is only a hub. Leave the password out, to be asked for it.",
    ),
]


def init(
    choice: PortraitOption = None,
    database: DatabaseOption = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Example: facegate init --site ~/gate"""
    site = Site.named(site_folder)
    if site.root.is_file():
        raise BadInput(f"{site.root} is a file. Name a folder for the site.")
    if is_complete(site):
        raise Conflict(f"{site.root} is already a site. To change its portrait model, use `facegate portrait-model`.")
    model = obtain_model(choice, "facegate init --portrait-model")
    create_site(site, model, database)
    settings = read_settings(site)
    try:
        door_path(site, settings)
    except BadInput as too_long:
        warn(f"the gate cannot run here: {too_long}")
    report(
        {"site": str(site.root), "portrait_model": model is not None},
        f"Made the site {site.root}, {'with' if model else 'without'} a portrait model. Settings: gate.yaml.\n"
        f"Next, enrol someone with `facegate enroll`, and start it with `facegate {'hub' if database else 'run'}`.",
        as_json,
    )


def portrait_model(
    choice: Annotated[str | None, typer.Argument(metavar="FILE|none", help=_CHOICES)] = None,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Nobody has to enrol again.

    Example: facegate portrait-model face_recognition_sface_2021dec.onnx
    """
    with acting_on(site_folder) as (store, actor, bars):
        model = obtain_model(choice, "facegate portrait-model")
        recognisable = change_portrait_model(store, actor, model, bars)
    report(
        {"portrait_model": model is not None, "people": recognisable},
        f"The site now works {'with this' if model else 'without a'} portrait model. People it knows: {recognisable}.",
        as_json,
    )


def obtain_model(choice: str | None, command: str) -> bytes | None:
    if choice is not None:
        return obtain(choice)
    tell("Downloading SFace (39 MB) from its publisher.")
    try:
        return obtain(None)
    except BadInput as failure:
        raise BadInput(
            f"{failure}\nNothing was changed. There are two ways on:\n"
            f"  {command} FILE   with a copy of SFace fetched elsewhere\n"
            f"  {command} none   to do without, which turns members away more often"
        ) from None
