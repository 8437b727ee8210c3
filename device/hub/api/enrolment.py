"""Enrolling someone who stands at a gate."""

from base64 import b64encode
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from device.admin import desk_enrolment
from device.admin.enrolment import Request
from device.admin.enrolment_job import ANSWER_WAIT_S, State
from device.admin.enrolment_session import REQUESTS
from device.directory import PersonFields
from device.directory.fields import LONGEST_PERSON
from device.hub.api.bodies import Body, Text
from device.hub.guard import OpenStore, Reception

router = APIRouter(tags=["Enrolment"])

Id = Annotated[str, Path(pattern="^[0-9a-f]{64}$")]

_STATES = {
    "waiting": "Waiting for the gate…",
    "checking": "Checking the face…",
    "confirming": "Check that the picture is of the right person.",
    "saving": "Saving…",
    "saved": "Their face is enrolled.",
    "cancelled": "Cancelled. Nothing was saved.",
}
_PROMPTS = {key: f"Ask them to {words}." for key, words in REQUESTS.values()} | {
    "enrol_alone": "Ask everyone else to step aside.",
    "closer": "Ask them to come closer.",
    "back": "Ask them to step back.",
    "face_the_camera": "Ask them to face the camera.",
    "too_dark": "It is too dark. Ask them to step into the light.",
    "too_bright": "It is too bright. Ask them to step out of the glare.",
    "hold_still": "Ask them to hold still.",
    "uncover_your_face": "Ask them to uncover their face, and take off any dark glasses.",
}
_FAILURES = {
    "gate_silent": "The gate stopped answering. See how it is under Doors, or try another gate.",
    "no_capture": "The gate got no good picture. Have them stand alone, an arm's length from it, and try again.",
    "several_people": "The pictures show more than one person. Have everyone else step aside, and try again.",
    "someone_else": "This face does not match the one that they have. If it is really them, a manager can replace it.",
    "already_enrolled": "This face is enrolled already, as someone else. If they are twins, a manager can allow it.",
    "not_confirmed": f"Nobody confirmed the picture within {ANSWER_WAIT_S} seconds. Try again.",
    "changed": "Their record was changed meanwhile. Check it, and try again.",
    "fault": "The hub could not finish. Try again. If it fails again, the hub's log has the cause.",
}


class NewEnrolment(Body):
    person: str = Field(max_length=LONGEST_PERSON)
    gate: str = Field(max_length=64)
    consent: Text | None = Field(
        default=None, description="Where it is on record. It is needed unless they are waiting, and have one."
    )
    replace: bool = Field(default=False, description="Their captures, instead of adding to them. It needs a manager.")
    twin: bool = Field(default=False, description="The face may pass for a member's. It needs a manager.")


class Lookalike(BaseModel):
    person: str
    name: str | None
    visitor: bool


class Enrolment(BaseModel):
    id: str = Field(description="It is also the key to the pictures, and the hub does not keep it.")
    person: str
    state: State = Field(description="It ends as saved, failed or cancelled.")
    message: str = Field(description="What to do now, in words for a person.")
    views: int = Field(description=f"Of the {len(REQUESTS)} that are asked for. One is enough.")
    picture: str | None = Field(description="A JPEG, in base64: the live view, and then the face to be confirmed.")
    failure: str | None = Field(description=f"One of: {', '.join(_FAILURES)}.")
    detail: str | None = Field(description="What the gate said of the failure.")
    lookalike: Lookalike | None = Field(description="Who has this face already.")


@router.post("/enrolments", status_code=201)
def start_enrolment(new: NewEnrolment, actor: Reception, store: OpenStore) -> Enrolment:
    """The gate makes no decisions until it ends. Watch it, and confirm it when its state is `confirming`.

    Reception may enrol those who are waiting, and visitors, if all their groups are its own, at its groups' gates.
    """
    fields: PersonFields = {"consent": new.consent} if new.consent else {}
    request = Request(person=new.person, fields=fields, replace=new.replace, twin=new.twin)
    return watch_enrolment(desk_enrolment.start(store, actor, request, new.gate), actor, store)


@router.get("/enrolments/{id}")
def watch_enrolment(id: Id, actor: Reception, store: OpenStore) -> Enrolment:
    """Only for whoever started it."""
    job, member, jpeg, lookalike = desk_enrolment.watch(store, actor, id)
    prompt = _PROMPTS.get(job.prompt or "", "Ask them to stand in front of the gate.")
    return Enrolment(
        id=id,
        person=member.person,
        state=job.state,
        message=_FAILURES[job.failure] if job.failure else _STATES.get(job.state, prompt),
        views=job.views,
        picture=b64encode(jpeg).decode() if jpeg else None,
        failure=job.failure,
        detail=job.detail and job.detail.partition(" Nothing was saved.")[0],  # What follows is for a shell.
        lookalike=Lookalike.model_validate(lookalike, from_attributes=True) if lookalike else None,
    )


@router.post("/enrolments/{id}/confirm")
def confirm_enrolment(id: Id, actor: Reception, store: OpenStore) -> Enrolment:
    """Say that the picture is of the right person. Nothing is saved without this."""
    desk_enrolment.confirm(store, actor, id)
    return watch_enrolment(id, actor, store)


@router.post("/enrolments/{id}/cancel")
def cancel_enrolment(id: Id, actor: Reception, store: OpenStore) -> Enrolment:
    """One that has ended is left as it is."""
    desk_enrolment.cancel(store, actor, id)
    return watch_enrolment(id, actor, store)
