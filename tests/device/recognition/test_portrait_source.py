import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from device.recognition import portrait_source
from device.recognition.portrait_source import download
from pipeline.errors import BadInput

MODEL = bytes(range(256)) * 1000
PINNED_PATH = (
    "/opencv/face_recognition_sface/resolve/3d7082438a6e4551e840c9b2bb60b71e8da4b524"
    "/face_recognition_sface_2021dec.onnx"
)


class Hub(BaseHTTPRequestHandler):
    """Redirects to its storage as the real hub does, and answers there as the test says."""

    def do_GET(self):
        if self.path == PINNED_PATH:
            self.send_response(302)
            self.send_header("Location", "/storage")
            self.end_headers()
        elif self.path == "/storage":
            with suppress(ConnectionError):
                self.server.answer(self)
        else:
            self.send_error(400)

    def send(self, body, length=None):
        self.send_response(200)
        self.send_header("Content-Length", length or len(body))
        self.end_headers()
        self.wfile.write(body)

    def trickle(self):
        self.send(b"", len(MODEL))
        while not self.server.finished.wait(0.01):
            self.wfile.write(b"x")


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.finished = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(portrait_source, "SFACE_FLOAT_SHA256", hashlib.sha256(MODEL).hexdigest())
        yield server
        server.finished.set()
        server.shutdown()


def test_pinned_revision_is_fetched_from_the_named_endpoint(hub, tmp_path):
    hub.answer = lambda request: request.send(MODEL)
    download(tmp_path / "sface.onnx")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("sface.onnx", MODEL)]


@pytest.mark.parametrize(
    ("answer", "limits", "cause"),
    [
        (lambda request: request.send_error(404), {}, "404"),
        (lambda request: None, {}, "closed connection"),
        (lambda request: request.send(MODEL[::-1]), {}, "SHA-256 differs"),
        (lambda request: request.send(MODEL[:1000], len(MODEL)), {}, "1,000 bytes received"),
        (lambda request: request.send(MODEL * 5), {"MAX_MEGABYTES": 1}, "more than 1 MB"),
        (Hub.trickle, {"MAX_DURATION_S": 0.1}, "took more than"),
        (lambda request: request.server.finished.wait(), {"MAX_SILENCE_S": 0.1}, "timed out"),
    ],
)
def test_failed_download_names_the_cause_and_leaves_nothing(answer, limits, cause, hub, tmp_path, monkeypatch):
    hub.answer = answer
    for name, value in limits.items():
        monkeypatch.setattr(portrait_source, name, value)
    with pytest.raises(BadInput, match=cause):
        download(tmp_path / "sface.onnx")
    assert not list(tmp_path.iterdir())
