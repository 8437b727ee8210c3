"""What each word in a door message means. A test holds these to the schema, and the reference is made from them."""

ACCEPTS = {
    "match": "The face was recognised.",
    "card_only": "The card of someone who may enter by card alone was shown.",
    "manual": "An admin opened the door.",
}

_UNUSABLE_FRAMES = {
    "bad_fit": "What the camera measured was not enough like the shape of a face.",
    "too_dark": "The camera's picture of the face is too dark.",
    "too_bright": "The camera's picture of the face is too bright, as with the sun or a lamp in view.",
    "blurred": "The camera's picture is blurred, by movement, fog on the lens or bad focus.",
    "covered": "Too much of the face is hidden, as by a mask or dark glasses.",
    "noisy": "The camera's picture is spoiled by a projector's dots, flicker, heavy compression or a dirty lens.",
    "out_of_register": "The camera's picture shows no face where its depth sensor finds one.",
}

# No face could open the door for this person, so a claim is refused at once.
_BARS = {
    "suspended": "The person is suspended.",
    "not_started": "It is before the person's first day.",
    "expired": "It is after the person's last day.",
    "outside_hours": "It is outside their hours, or those of their groups.",
    "clock_untrusted": "The person has dates or hours, and the gate doubts its clock.",
    "not_this_gate": "None of the person's groups has this gate.",
    "holiday": "It is a holiday, and none of the person's groups is open on holidays.",
    "lockdown": "The gate is locked down, and none of the person's groups passes in a lockdown.",
    "out_of_date": "The gate has not heard from its hub for too long (a week, by default), or since a restore.",
    "unknown_person": "The gate knows nobody by that card or name.",
    "no_captures": "The person with that card or name has no face enrolled.",
    "locked_out": "Five tries in a row with this person's card or name failed, so it is refused for 30 s.",
}

REJECTS = {
    "no_match": "The face is not enough like anyone who is enrolled or, if a card was shown, like its holder.",
    "ambiguous": "The face fits two people too closely.",
    "shape_mismatch": "The face's picture fits someone and its shape does not, or the other way round.",
    "not_live": "The face lacks the depth and shape of a real one.",
    **_UNUSABLE_FRAMES,
    **_BARS,
    "no_claim": "No card was shown, at a gate that needs one.",
    "too_late": "They would have been let in, but the gate was held up for over 3 s.",
    "fault": "The gate failed while judging, so the door stayed shut.",
}

HINTS = {
    "closer": "The face is farther than `zone.far_mm`.",
    "back": "The face is nearer than `zone.near_mm`.",
    "face_the_camera": "The face is turned too far.",
    "too_dark": "The portrait is too dark.",
    "too_bright": "The portrait is too bright.",
    "hold_still": "The portrait is blurred.",
    "uncover_your_face": "Too much of the face is hidden.",
}

PAUSES = {
    "enrolment": "An enrolment has borrowed the sensor.",
    "maintenance": "A `sensor` command has borrowed the sensor.",
    "new_models": "Templates are being derived again from the stored captures.",
    "sensor_starting": "The camera is being opened.",
    "sensor_fault": "The camera is unplugged, silent or not calibrated, or the spool cannot be used.",
    "sensor_frozen": "The camera has repeated a picture, pixel for pixel, for 1 s.",
    "sensor_ended": "The recording has ended.",
    "disk_full": "The site's disk is full.",
    "store_fault": "The store is missing, read-only, damaged or locked.",
    "key_fault": "The store's key is missing, wrong or open to other users.",
    "model_fault": "A model or the calibration is missing or altered.",
    "fault": "Something else failed. `facegate status` says what.",
}

_DOOR_ALARMS = {
    "held_open": "The door has stood open for longer than its controller allows.",
    "forced_open": "The door opened, though nobody was let in and the exit button was not pressed.",
    "controller_silent": "A controller that has reported before has not for 10 s.",
}
_HUB_AWAY = {"hub_away": "The gate has not heard from its hub for a minute."}

ALARMS = {
    "repeated_failures": "Five faces or unknown cards were refused within a minute.",
    "locked_out": _BARS["locked_out"],
    "needs_recalibrating": "A face failed, and some members were enrolled only on another kind of sensor.",
    "erasure_due": "Someone will be erased in 30 days, since no gate has seen them for so long.",
    **_DOOR_ALARMS,
    **_HUB_AWAY,
    "fault": "The gate has paused for a fault.",
}

WARNINGS = {
    "clock_untrusted": "The gate doubts its clock, and refuses people who have dates or hours.",
    "settings_refused": "The last reload failed, and the earlier settings are in force.",
    "network_fault": "No paired controller is served: the pairings cannot be read, or a port is lost.",
    **_DOOR_ALARMS,
    **_HUB_AWAY,
    "out_of_date": "The gate has been without its hub for too long, and refuses everyone.",
    "lockdown": "The gate is locked down.",
}

REFUSALS = {
    "bad_request": "The frame is not a claim or a report.",
    "too_fast": "Over 20 were sent in 10 s, by this machine's readers together or by one paired controller.",
    "too_late": "It waited 5 s for a gate that was held up, or 3 s if the card opens by itself.",
    "paused": "The gate is paused.",
    "fault": "The gate failed while taking it.",
    **_BARS,
}
