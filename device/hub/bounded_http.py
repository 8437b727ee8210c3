"""uvicorn's quicker parser has no limit on a request's headers, so a stranger could fill the gate's memory with one."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_HEADER_BYTES = 100_000  # A request may pass it by one read.


class BoundedHttp(HttpToolsProtocol):
    _bytes_since_body = 0

    def data_received(self, data: bytes | memoryview) -> None:
        if self._bytes_since_body > MOST_HEADER_BYTES:
            self.send_400_response("The request's headers are too large.")
            return
        self._bytes_since_body += len(data)
        super().data_received(data)

    def on_body(self, body: bytes) -> None:
        self._bytes_since_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._bytes_since_body = 0
        super().on_message_complete()
