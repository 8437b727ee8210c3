"""A site that names no groups is its owner's alone, and the door's and the kiosk's users could not enter it."""

import re

from device.site import BadInput, Site, write_private
from device.site.settings import Groups, read_settings

_ROLES = "|".join(Groups.model_fields)


def names_groups(site: Site) -> bool:
    return site.settings_file.exists() and read_settings(site).groups != Groups()


def name_service_groups(site: Site) -> None:
    """The rest of gate.yaml stays as it was written, comments too."""
    before = site.settings_file.read_bytes()
    text = before.decode(errors="surrogateescape")
    if not re.search(r"(?m)^groups:", text):
        text += "\ngroups:\n" + "".join(f"  {role}:\n" for role in Groups.model_fields)
    text = re.sub(rf"(?m)^( +)({_ROLES}):(?=[ \r]*$)", r"\1\2: facegate-\2", text)
    write_private(site.settings_file, text.encode(errors="surrogateescape"))
    try:
        if names_groups(site):
            return
    except BadInput:
        write_private(site.settings_file, before)
    raise BadInput(f"cannot add the service's groups to {site.settings_file}. Name them there by hand, and repeat.")
