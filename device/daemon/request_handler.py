"""What the gate does with a claim, and with an admin's order to open. Each returns why it refuses, or None."""

from device.daemon.duty import Duty
from device.daemon.faults import Outage
from device.daemon.status import Status
from device.directory.decision import Decision
from device.door.messages import MANUAL, Publish
from device.door.requests import ClaimRequest, OpenRequest
from device.site.folder import Site
from device.store.audit import log_action


class RequestHandler:
    def __init__(self, site: Site, duty: Duty, status: Status, publish: Publish) -> None:
        self._site = site
        self._duty = duty
        self._status = status
        self._publish = publish

    def take_claim(self, request: ClaimRequest, now_s: float) -> str | None:
        if not (gate := self._duty.checked_gate(now_s)):
            return "paused"
        people, by_card = gate.roster.people, request.card is not None
        member = people.find(request.person or "") if request.card is None else people.holder_of(request.card)
        needs_no_sensor = by_card and member is not None and member.card_only
        if self._status.condition.state != "ready" and not needs_no_sensor:
            return "paused"
        if self._duty.tracker:
            self._duty.tracker.forget()  # Someone who has stood still is looked at afresh.
        return gate.claim(member, now_s, by_card=by_card)

    def take_open(self, request: OpenRequest) -> str | None:
        """It needs only the log: a dead sensor or a damaged model is just when it is wanted."""
        if self._duty.outage not in (None, Outage.MODEL_FAULT):
            return "paused"
        log_action(self._site, "open", note=request.reason, user=request.by)
        self._publish("decision", Decision(accepted=True, reason=MANUAL, mode="verify").public())
        return None
