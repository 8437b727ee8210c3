"""Alarms by email. The first goes at once, and those that follow it are gathered into ever fewer messages."""

import smtplib
import socket
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import tzinfo
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from device.admin.explanations import explain
from device.admin.integrations.destinations import MailServer
from device.admin.integrations.events import Event
from device.hub.senders import sender
from device.hub.senders.sender import Undelivered, explaining

# The wait after a message doubles for as long as alarms keep coming, but no alarm waits over five minutes.
FIRST_GAP_S, LONGEST_GAP_S = 30.0, 300.0
_MOST_LISTED = 100


@dataclass
class _Repeats:
    """One alarm at one gate."""

    first: Event
    last: Event
    count: int = 0


class MailSender:
    def __init__(self, server: MailServer, zone: tzinfo | None) -> None:
        self._server, self._zone = server, zone
        self.rest_s = sender.REST_S

    def send(self, events: Iterable[Event]) -> Iterator[int]:
        gathered: dict[tuple[str | None, str], _Repeats] = {}
        for event in events:
            repeats = gathered.setdefault((event.gate, event.event), _Repeats(event, event))
            repeats.last, repeats.count = event, repeats.count + 1
        if not gathered:
            self.rest_s = sender.REST_S
            return
        alarms = list(gathered.values())
        paragraphs = [self._paragraph(each) for each in alarms[:_MOST_LISTED]]
        if len(alarms) > _MOST_LISTED:
            paragraphs.append(f"The console's log has {len(alarms) - _MOST_LISTED:,} more.")
        more = sum(each.count for each in alarms) - 1
        subject = _headline(alarms[0].first) + (f", and {more:,} more" if more else "")
        self._deliver(subject, "\n\n".join(paragraphs))
        self.rest_s = min(max(2 * self.rest_s, FIRST_GAP_S), LONGEST_GAP_S)
        yield max(each.last.entry for each in alarms)

    def send_test(self) -> None:
        if refused := self._deliver("A test", "Alarms from the gates will come to this address."):
            raise Undelivered(f"it refused {', '.join(refused)}.")

    def close(self, *, for_good: bool = False) -> None:
        """It keeps no connection."""

    def _paragraph(self, repeats: _Repeats) -> str:
        again = f" ({repeats.count:,} times, the last at {self._local(repeats.last)})" if repeats.count > 1 else ""
        _, why, advice = explain("admin", repeats.first.event)
        return "\n".join(filter(None, [_headline(repeats.first), self._local(repeats.first) + again, why, advice]))

    def _local(self, event: Event) -> str:
        return f"{event.moment.astimezone(self._zone):%Y-%m-%d %H:%M:%S %Z}"

    def _deliver(self, subject: str, text: str) -> list[str]:
        """Returns the recipients that were refused, if the others were not."""
        server, message = self._server, EmailMessage()
        message["From"], message["To"] = server.sender, ", ".join(server.recipients)
        message["Subject"], message["Date"] = f"[facegate] {subject}", formatdate(localtime=True)
        message["Message-ID"] = make_msgid(domain=server.sender.partition("@")[2])
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(text, cte="quoted-printable")
        with explaining("SMTP"):
            try:
                with closing(self._connect()) as smtp:
                    return self._hand_over(smtp, message)
            except smtplib.SMTPAuthenticationError:
                raise Undelivered("it refused the user name or password.") from None
            except smtplib.SMTPRecipientsRefused:
                raise Undelivered("it refused every recipient.") from None
            except smtplib.SMTPNotSupportedError:
                raise Undelivered("it does not offer STARTTLS, or does not take a password.") from None
            except smtplib.SMTPResponseException as refusal:
                raise Undelivered(f"it answered with code {refusal.smtp_code}.") from None

    def _connect(self) -> smtplib.SMTP:
        server, own_name = self._server, socket.gethostname()  # Left to itself, smtplib would ask DNS for it.
        if server.security == "tls":
            context = server.tls_context()
            return smtplib.SMTP_SSL(server.host, server.port, own_name, timeout=sender.WAIT_S, context=context)
        return smtplib.SMTP(server.host, server.port, own_name, timeout=sender.WAIT_S)

    def _hand_over(self, smtp: smtplib.SMTP, message: EmailMessage) -> list[str]:
        server = self._server
        if server.security == "starttls":
            smtp.starttls(context=server.tls_context())
        if server.username:
            smtp.login(server.username, server.password or "")
        refused = smtp.send_message(message, server.sender, server.recipients)
        with suppress(OSError):  # It has the message, and must not be sent it again.
            smtp.quit()
        return [*refused]


def _headline(event: Event) -> str:
    return f"{event.gate or 'the hub'}: {explain('admin', event.event).title}"
