"""Webhooks, signed as https://www.standardwebhooks.com describes."""

import asyncio
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

import httpx2
import standardwebhooks

from device.admin.integrations.destinations import Webhook
from device.admin.integrations.events import Event, trial_event
from device.hub.senders import sender
from device.hub.senders.sender import Undelivered, explaining
from device.site.clock import utc_now

# A body is read only so that the connection can be used again.
_MOST_BODY_BYTES, _BODY_WAIT_S = 16_384, 1.0


class WebhookSender:
    """It is asynchronous inside, because only so can a whole exchange be given a deadline."""

    rest_s = sender.REST_S

    def __init__(self, webhook: Webhook) -> None:
        self._url, self._signer = webhook.url, standardwebhooks.Webhook(webhook.secret)
        self._runner = asyncio.Runner()
        self._client = httpx2.AsyncClient(
            verify=webhook.tls_context(),
            headers={"Content-Type": "application/json", "User-Agent": "facegate"},
            follow_redirects=False,
            trust_env=False,
            timeout=None,
        )

    def send(self, events: Iterable[Event]) -> Iterator[int]:
        for event in events:
            self._deliver(event)
            yield event.entry

    def send_test(self) -> None:
        self._deliver(trial_event())

    def close(self, *, for_good: bool = False) -> None:
        with self._runner:
            self._runner.run(self._client.aclose())

    def _deliver(self, event: Event) -> None:
        with explaining("HTTP", httpx2.HTTPError, httpx2.InvalidURL):
            status = self._runner.run(asyncio.wait_for(self._post(event), sender.WAIT_S))
        if not httpx2.codes.is_success(status):
            redirect = ", a redirect, which is not followed" if httpx2.codes.is_redirect(status) else ""
            raise Undelivered(f"it answered with status {status}{redirect}.")

    async def _post(self, event: Event) -> int:
        kind = f"{event.kind}.{event.event}"
        body, now = json.dumps({"type": kind, "timestamp": event.time, "data": event.data()}), utc_now()
        headers = {
            "webhook-id": event.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(event.id, now, body),
        }
        async with self._client.stream("POST", self._url, content=body, headers=headers) as response:
            with suppress(TimeoutError, httpx2.HTTPError):
                async with asyncio.timeout(_BODY_WAIT_S):
                    async for _ in response.aiter_raw():
                        if response.num_bytes_downloaded > _MOST_BODY_BYTES:
                            break
            return response.status_code
