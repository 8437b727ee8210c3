"""A webhook's receiver, a real Mosquitto and a mail server, each the test's own, on loopback."""

import email
import email.policy
import getpass
import json
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from paho.mqtt.client import CallbackAPIVersion, Client
from paho.mqtt.subscribeoptions import SubscribeOptions
from standardwebhooks import Webhook

from tests.hub.building import eventually

HOST, USER, PASSWORD = "127.0.0.1", "doors", "only the hub knows this"
MOSQUITTO = shutil.which("mosquitto", path="/usr/sbin:/usr/bin:/usr/local/sbin")


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class Certificate:
    """Signed by itself, so nobody trusts it unless told to."""

    def __init__(self, folder):
        self.file, self.key = folder / "server.pem", folder / "server.key"
        options = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=test -addext subjectAltName=IP:{HOST}"
        command = ["openssl", "req", "-x509", *options.split(), "-out", self.file, "-keyout", self.key]
        subprocess.run(command, check=True, capture_output=True)
        self.pem = self.file.read_text()
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.context.load_cert_chain(self.file, self.key)


class Receiver(ThreadingHTTPServer):
    """`answer(request)` gives the status, or None if it has answered for itself."""

    def __init__(self, certificate=None):
        super().__init__((HOST, 0), _Hook)
        if certificate:
            self.socket = certificate.context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://{HOST}:{self.server_port}/hook"
        self.answer, self.secret = lambda _: 200, None
        self.attempts, self.taken = [], []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def events(self):
        return [Webhook(self.secret).verify(body, headers) for headers, body in list(self.taken)]


class _Hook(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        attempt = dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))
        self.server.attempts.append(attempt)
        with suppress(OSError):
            if status := self.server.answer(self):
                self.server.taken += [attempt] * (status == 200)
                self.wfile.write(b"HTTP/1.1 %d \r\nLocation: /elsewhere\r\nContent-Length: 7\r\n\r\nprivate" % status)

    def log_message(self, *_):
        pass


class Broker(ExitStack):
    """It wants TLS and a password."""

    def __init__(self, folder, certificate):
        super().__init__()
        self.port, self._certificate, self.log = free_port(), certificate, folder / "mosquitto.log"
        subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "passwords", USER, PASSWORD], check=True)
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} {HOST}\npassword_file {folder / 'passwords'}\n"
            f"certfile {certificate.file}\nkeyfile {certificate.key}\nlog_type all\nset_tcp_nodelay true\n"
        )
        self._command = [MOSQUITTO, "-c", folder / "mosquitto.conf"]
        self.start()

    def start(self):
        with self.log.open("w") as log:
            self._process = self.enter_context(subprocess.Popen(self._command, stderr=log))
        self.callback(self._process.kill)
        eventually(lambda: " running" in self.log.read_text())

    def kill(self):
        self._process.kill()
        self._process.wait()

    def listen(self):
        """A list that fills with each message's topic, content and whether it is retained."""
        heard, client = [], Client(CallbackAPIVersion.VERSION2, "listener", protocol=5, reconnect_on_failure=False)
        subscribed = threading.Event()
        client.on_message = lambda _, __, each: heard.append((each.topic, _content(each.payload), each.retain))
        client.on_subscribe = lambda *_: subscribed.set()
        client.tls_set(str(self._certificate.file))
        client.username_pw_set(USER, PASSWORD)
        client.connect(HOST, self.port)
        client.subscribe("#", options=SubscribeOptions(qos=1, retainAsPublished=True))
        client.loop_start()
        self.callback(client.disconnect)
        eventually(subscribed.is_set)
        return heard


def _content(payload):
    return json.loads(payload) if payload.startswith(b"{") else payload.decode()


class MailServer(Controller):
    """With STARTTLS, if it has a certificate. Without, it would take a password in the clear."""

    def __init__(self, certificate=None, security="starttls"):
        self.messages, self.logins = [], []
        tls = {"tls_context" if security == "starttls" else "ssl_context": certificate and certificate.context}
        super().__init__(self, HOST, free_port(), server_hostname="mail", auth_require_tls=False, **tls)
        self.SMTP_kwargs["authenticator"] = self._check

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def _check(self, _server, _session, _envelope, _mechanism, given):
        self.logins.append(given.password.decode())
        return AuthResult(success=given == (USER.encode(), PASSWORD.encode()), handled=False)

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.messages.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.SMTP)))
        return "250 OK"
