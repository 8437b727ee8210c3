"""Webhooks, MQTT and alarms by email."""

from fastapi import APIRouter, Response

from device.admin.integrations.destinations import EMAIL, MQTT, all_destinations, shown
from device.hub.console.pages import Show
from device.hub.guard import OpenStore, Owner

router = APIRouter()


@router.get("/settings/integrations")
def integrations_page(_: Owner, store: OpenStore, show: Show) -> Response:
    held = {name: shown(store, each) for name, each in all_destinations(store).items()}
    mqtt, email = held.pop(MQTT, {}), held.pop(EMAIL, {})
    return show("integrations.html", mqtt=mqtt, email=email, webhooks=list(held.values()))
