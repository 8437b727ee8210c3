"""facegate gates."""

from dataclasses import asdict
from datetime import tzinfo
from typing import Annotated, Any

import typer

from device.admin import gates
from device.cli.acting import acting_on
from device.cli.options import JsonOption, SiteOption
from device.cli.output import local_time, report, table, tell
from device.site import BadInput
from device.site.time_zone import site_zone

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The gate's name.")]
_SHOWN_WITHDRAWALS = 5


def add(
    name: NameArgument,
    enrols: Annotated[bool, typer.Option("--enrols", help="Let `enroll --at` take captures there.")] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """The gate lets nobody in until it is in an access group.

    Example: facegate gates add lobby --enrols
    """
    with acting_on(site_folder) as (store, actor, _):
        token = gates.add_gate(store, actor, name, enrols=enrols)
    report(
        {"gate": name, "token": token},
        f"Within an hour, run this at the gate, with this hub's address:\n  facegate join https://HOST:8443 {token}\n"
        f"Then add {name} to a group, with `facegate access edit GROUP --gates ...`.",
        as_json,
    )


def list_gates(site_folder: SiteOption = None, as_json: JsonOption = False) -> None:
    """--json lists the gates that were added. For the hub's own, use `facegate status --json`.

    Example: facegate gates list
    """
    with acting_on(site_folder) as (store, _, _):
        listed, zone = gates.list_gates(store), site_zone(store.site)
    rows = [(g["gate"], _state(g, zone), g["sensor"], g["controller"], g["release"], _unconfirmed(g)) for g in listed]
    headings = "GATE", "STATE", "SENSOR", "CONTROLLER", "RELEASE", "UNCONFIRMED"
    added = [gate for gate in listed if not gate["own"]]
    report(added, table(headings, rows) if rows else "No gate has been added.", as_json)


def remove(
    name: NameArgument,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """It wipes the hub's people when it learns of this.

    Example: facegate gates remove lobby
    """
    with acting_on(site_folder) as (store, actor, _):
        gates.remove_gate(store, actor, name)
    report(
        {"gate": name, "removed": True}, f"Removed {name}. It wipes its people when it next reaches the hub.", as_json
    )


def accept(
    name: NameArgument,
    decline: Annotated[
        bool, typer.Option("--none", help="Take no more of them. The gate then wipes the rest.")
    ] = False,
    site_folder: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """They get a group of that gate alone.

    People whose name, card or face clashes with the hub's are listed, and stay on offer. Settle each, and run this
    again.

    Example: facegate gates accept lobby
    """
    from device.admin import offers

    with acting_on(site_folder) as (store, actor, bars):
        if decline:
            offers.close_offer(store, actor, name)
            report({"gate": name, "declined": True}, f"The gate {name} will wipe those who were not accepted.", as_json)
            return
        imported = offers.accept_offer(store, actor, name, bars)
    for person, clash in imported.clashes.items():
        tell(f"{person}: {clash}")
    counts = {"Added": imported.added, "Updated": imported.updated, "Erased here, and stay so": imported.stay_erased}
    report(asdict(imported), " ".join(f"{words}: {len(each):,}." for words, each in counts.items()), as_json)
    if imported.clashes:
        raise BadInput(
            f"people who clash, and so are still on offer: {len(imported.clashes):,}. "
            f"Settle each and accept again, or end with `facegate gates accept {name} --none`."
        )


def _state(gate: dict[str, Any], zone: tzinfo | None) -> str:
    notes = (
        gate["state"].replace("_", " ")
        + (f" since {local_time(gate['heard'], zone)}" if gate["state"] == "away" else ""),
        gate["reason"],
        gate["own"] and "the hub's own",
        *(warning for warning in gate["warnings"] if warning != "lockdown"),
        (gate["lockdown"] or "lockdown" in gate["warnings"]) and "locked down",
        not gate["groups"] and "in no group",
        gate["offered"] and f"offers people: {gate['offered']:,}",
    )
    return ", ".join(note for note in notes if isinstance(note, str))


def _unconfirmed(gate: dict[str, Any]) -> str | None:
    more = ", and more" if len(gate["unconfirmed"]) > _SHOWN_WITHDRAWALS else ""
    return ", ".join(gate["unconfirmed"][:_SHOWN_WITHDRAWALS]) + more or None
