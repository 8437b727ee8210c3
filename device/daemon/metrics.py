"""Counters and latencies, in Prometheus's format. Labels are fixed words, never a name or a card."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
    start_http_server,
)

from device.site import Fault

# From an empty scene on a fast machine, to the longest that a capture may wait.
_BUCKETS_S = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10


class Metrics:
    def __init__(self) -> None:
        own = self._registry = CollectorRegistry()
        ProcessCollector(registry=own)
        self.ready = Gauge("facegate_ready", "1 while the gate can decide.", registry=own)
        self.people = Gauge("facegate_people", "People whose faces the gate knows.", registry=own)
        self.warnings = Gauge("facegate_warning", "1 while this warning applies.", ["warning"], registry=own)
        self.reloads = Counter("facegate_reloads", "Reloads of gate.yaml, by outcome.", ["outcome"], registry=own)
        self.examine_s = Histogram(
            "facegate_examine_seconds", "To find and describe a frame's face.", buckets=_BUCKETS_S, registry=own
        )
        self.latency_s = Histogram(
            "facegate_frame_latency_seconds",
            "From a frame's arrival until it is judged, and any decision logged and sent.",
            buckets=_BUCKETS_S,
            registry=own,
        )
        self._decisions = Counter(
            "facegate_decisions",
            "Decisions, by decision, reason and mode.",
            ["decision", "reason", "mode"],
            registry=own,
        )
        self._hints = Counter("facegate_hints", "Hints, by hint.", ["hint"], registry=own)
        self._alarms = Counter("facegate_alarms", "Alarms, by reason.", ["reason"], registry=own)
        self._pauses = Counter("facegate_pauses", "Pauses, by reason.", ["reason"], registry=own)

    def count(self, message: Mapping[str, object]) -> None:
        """Takes whatever the door is sent."""
        match message:
            case {"decision": decision, "reason": reason, "mode": mode}:
                self._decisions.labels(decision, reason, mode).inc()
            case {"hint": hint}:
                self._hints.labels(hint).inc()
            case {"status": "alarm", "reason": reason}:
                self._alarms.labels(reason).inc()
            case {"status": "paused", "reason": reason}:
                self._pauses.labels(reason).inc()

    def text(self) -> str:
        return generate_latest(self._registry).decode()

    @contextmanager
    def serving(self, port: int) -> Iterator[None]:
        try:
            server, _ = start_http_server(port, "127.0.0.1", self._registry)
        except OSError as error:
            raise Fault(f"cannot serve metrics on port {port}: {error.strerror}. Set another metrics_port.") from None
        with server:
            try:
                yield
            finally:
                server.shutdown()
