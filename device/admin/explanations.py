"""The log's events in plain words, with what to do about each refusal and alarm."""

from typing import NamedTuple

from device.door import meanings


class Explanation(NamedTuple):
    title: str
    why: str | None = None
    advice: str | None = None


_AGAIN = "Ask them to try again, standing still and facing the screen."
_INSTALLER = "If it happens often, ask whoever installed the gate to"
_DOCTOR = "Ask whoever looks after the gate to run “facegate doctor” there."
_CAMERA = "Check the camera's cable, or unplug it and plug it in again. Card-only people still pass."

# By event: its title, and what to do.
_REFUSALS = {
    "no_match": (
        "Face not recognised",
        f"Check that they are enrolled, and that one of their groups has this door. {_AGAIN} "
        "If it keeps happening, enrol them again at this door.",
    ),
    "ambiguous": ("Looked like two people", "Ask them to show their card first. Check that nobody is enrolled twice."),
    "shape_mismatch": (
        "Face matched only in part",
        f"{_AGAIN} If it keeps happening, enrol them again. If you do not know them, it may have been a disguise.",
    ),
    "not_live": ("Looked like a picture or a mask", f"Find out who it was. If it was a real face: {_AGAIN.lower()}"),
    "bad_fit": ("Face could not be measured", f"{_AGAIN} {_INSTALLER} check the camera."),
    "turned": ("Not facing the camera", _AGAIN),
    "too_dark": ("Too dark", "Switch on or mend the light at the door, and ask them to try again."),
    "too_bright": ("Too bright", "Shade the camera from the sun or the lamp, and ask them to try again."),
    "blurred": ("Picture blurred", "Wipe the camera's lens, and ask them to hold still."),
    "covered": ("Face covered", "Ask them to take off their mask, scarf or dark glasses, and to try again."),
    "noisy": ("Picture spoiled", f"Wipe the camera's lens, and look for a flickering lamp. {_INSTALLER} check it."),
    "out_of_register": ("Camera out of line", f"{_AGAIN} {_INSTALLER} calibrate the camera."),
    "suspended": ("Suspended", "If they should be let in again, a manager can resume them on their page."),
    "not_started": ("Access has not started", "If they are due today, change the first day on their page."),
    "expired": ("Access has ended", "If they should still come in, change their last day, or give a new pass."),
    "outside_hours": ("Outside their hours", "If they should come in at this time, change their hours or groups."),
    "clock_untrusted": ("The gate's clock is in doubt", "Have the gate's clock set right. Meanwhile, let them in."),
    "not_this_gate": ("Not allowed at this door", "Send them to a door of theirs, or give them a group that has this."),
    "holiday": ("Closed for a holiday", "If they work on holidays, give them a group that is open then."),
    "lockdown": ("Lockdown", "When it is safe, a manager can lift the lockdown on the Doors page."),
    "out_of_date": ("The gate was out of touch", "Check the gate's network. It recovers once it reaches the hub."),
    "unknown_person": (
        "Card not known at this door",
        "Check that the card's number is on their page, and that one of their groups has this door.",
    ),
    "no_captures": ("No face enrolled", "Enrol their face, from their page."),
    "locked_out": ("Too many failed tries", "Ask them to wait for half a minute. Check that the card is theirs."),
    "no_claim": ("No card shown", "Ask them to show their card first, and then to face the screen."),
    "too_late": ("The gate was too slow", f"Ask them to try again. {_INSTALLER} check its load and its disk."),
    "fault": ("The gate had a fault", f"Ask them to try again. {_DOCTOR}"),
}
_ALARMS = {
    "forced_open": ("Door forced open", "Go and look at the door. A key in the lock sets this off too."),
    "held_open": ("Door held open", "Shut the door, and take away whatever props it."),
    "controller_silent": ("Door controller silent", "The door may not open. Check the controller's power and cable."),
    "locked_out": ("Card locked out", "Ask its holder whether that was them. If the card is lost, take it from them."),
    "repeated_failures": ("Repeated failed tries", "Look at who is at the door, and at the refusals just before."),
    "needs_recalibrating": ("People need enrolling again", "Enrol whoever is refused again, at this door."),
    "sensor_fault": ("Camera not working", _CAMERA),
    "sensor_frozen": ("Camera frozen", _CAMERA),
    "fault": ("Gate out of service", f"It starts again by itself once the cause is mended. {_DOCTOR}"),
    "erasure_due": ("Unseen people will be erased", "To keep someone, have them pass a door, or edit their record."),
    "hub_away": ("Gate lost touch with the hub", "It went on deciding alone. If this is frequent, check its network."),
    "gate_down": ("Gate down", "See the door's page for how it is now."),
    "backup_failed": ("Backup failed", "An owner can see why under Settings, Backups."),
}
_ACCEPTS = {"match": "Recognised", "card_only": "Card alone"}
# Only those whose names do not say it.
_ACTIONS = {
    "open": "Door opened by hand",
    "open_too_late": "Door not opened: the request came too late",
    "open at gate": "Asked a door to open",
    "enroll": "Enrolled",
    "enroll at gate": "Started an enrolment",
    "enroll cancel": "Cancelled an enrolment",
    "suspend": "Suspended",
    "resume": "Resumed",
    "remove": "Erased",
    "people import": "Loaded from a staff list",
    "disclose": "Data handed over",
    "pass": "Given a visitor's pass",
    "end pass": "Visitor's pass ended",
    "erasure-warning": "Marked for erasure",
    "lockdown lift": "Lockdown lifted",
    "init": "Site set up",
    "migrate": "Store upgraded",
    "start": "Gate started",
    "reload": "Settings read again",
    "backup asked": "Asked for a backup",
    "sign-in": "Signed in",
    "sign-out": "Signed out",
    "gate_up": "Gate back up",
    "keep pictures": "Chose how long pictures are kept",
    "view picture": "Viewed a picture",
    "download log": "Downloaded the log",
    "download attendance": "Downloaded attendance",
}
_PAST = {"add": "added", "edit": "edited", "remove": "removed", "join": "joined", "test": "tested", "stop": "stopped"}
_WHY_REFUSED = meanings.REJECTS | {"turned": meanings.HINTS["face_the_camera"]}
_WHY_ALARMED = meanings.PAUSES | meanings.ALARMS
_WHY_ALARMED |= {
    "gate_down": "The gate has stopped, or is out of touch.",
    "backup_failed": "The daily backup could not be made. It is tried again each hour.",
}


def explain(kind: str, event: str) -> Explanation:
    """A gate of a later release may send an event that is not known here."""
    if kind == "accept" and event in _ACCEPTS:
        return Explanation(_ACCEPTS[event], meanings.ACCEPTS[event])
    words, whys = (_REFUSALS, _WHY_REFUSED) if kind == "reject" else (_ALARMS, _WHY_ALARMED)
    if event in words:
        title, advice = words[event]
        return Explanation(title, whys[event], advice)
    words_in_past = (_PAST.get(word, word) for word in event.replace("_", " ").split())
    return Explanation(_ACTIONS.get(event) or " ".join(words_in_past).capitalize())
