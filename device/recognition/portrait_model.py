"""The portrait network that a site has chosen, if any."""

import hashlib
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from device.site import Fault, Site, make_folder, write_private
from pipeline.portrait.network import PortraitNetwork

_MEND = "Put it back with `facegate portrait-model FILE`, or do without by `facegate portrait-model none`."


class _Choice(BaseModel):
    """Kept for `none` too, so that a lost file is never taken for a choice to do without."""

    sha256: str | None = Field(pattern=r"^[0-9a-f]{64}$")


def load(site: Site) -> PortraitNetwork | None:
    record = site.portrait_choice_file
    try:
        sha256 = _Choice.model_validate_json(record.read_bytes()).sha256
    except FileNotFoundError, ValidationError:
        raise Fault(f"{record}, which names the site's portrait model, is missing or damaged. {_MEND}") from None
    if sha256 is None:
        return None
    file = _file(site, sha256)
    if not file.is_file():
        raise Fault(f"the site's portrait model {file} is missing. {_MEND}")
    if hashlib.sha256(file.read_bytes()).hexdigest() != sha256:
        raise Fault(f"the site's portrait model {file} has been altered. {_MEND}")
    return PortraitNetwork(file)


def install(site: Site, model: bytes | None) -> None:
    """The choice changes in one step, after the new file is whole and before the old one goes."""
    make_folder(site.portrait_folder)
    superseded = set(site.portrait_folder.glob("network-*.onnx"))
    sha256 = None
    if model is not None:
        sha256 = hashlib.sha256(model).hexdigest()
        write_private(_file(site, sha256), model)
        superseded.discard(_file(site, sha256))
    write_private(site.portrait_choice_file, _Choice(sha256=sha256).model_dump_json().encode())
    for file in superseded:
        file.unlink()


def _file(site: Site, sha256: str) -> Path:
    return site.portrait_folder / f"network-{sha256[:12]}.onnx"
