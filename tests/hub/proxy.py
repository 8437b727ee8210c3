"""A gate's line to its hubs, on loopback, which can be cut or go silent."""

import asyncio
import random
import threading
import time
from contextlib import suppress


class Proxy:
    def __init__(self, hub_ports):
        """Each call goes to one of the hubs that answer."""
        self.calls_s = []  # when each came
        self._hub_ports = hub_ports
        self._state = "whole"
        self._lines = set()
        self._swallowed = set()
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._carry, "127.0.0.1", 0))
        self.url = f"https://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def set(self, state):
        """To "cut", "silent" or "whole". A line that went silent stays so, as when a firewall has forgotten it."""

        async def change():
            self._state = state
            if state == "silent":
                self._swallowed |= self._lines
            for line in self._lines if state == "cut" else ():
                line.transport.abort()

        asyncio.run_coroutine_threadsafe(change(), self._loop).result()

    def close(self):
        self._loop.call_soon_threadsafe(self._server.close)
        self.set("cut")

    async def _carry(self, from_gate, to_gate):
        self.calls_s.append(time.monotonic())
        self._lines.add(to_gate)
        if self._state == "silent":
            self._swallowed.add(to_gate)
        for port in random.sample(self._hub_ports, len(self._hub_ports)) if self._state != "cut" else ():
            with suppress(OSError):
                from_hub, to_hub = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(self._pass(from_gate, to_hub, to_gate), self._pass(from_hub, to_gate, to_gate))
                to_hub.close()
                break
        to_gate.close()
        self._lines.discard(to_gate)
        self._swallowed.discard(to_gate)

    async def _pass(self, source, target, line):
        with suppress(OSError):
            while piece := await source.read(2**16):
                if line not in self._swallowed:
                    target.write(piece)
        if not (line in self._swallowed and target is line):
            target.close()
