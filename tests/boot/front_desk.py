"""An owner who uses the booted machine's console, and a program there that takes its webhooks."""

import json
import shlex

from tests.boot.kiosk import SITE

HUB = "https://localhost:8443"
RECEIVER = "https://receiver.test:8444/doors"
PASSWORD = "correct horse battery staple"


class FrontDesk:
    def __init__(self, kiosk):
        self._run = kiosk.run
        self._run(f"echo {PASSWORD} | sudo facegate admins add olga --role owner --password-file -")
        self.fetch("/sign-in", "--data", "name=olga", "--data-urlencode", f"password={PASSWORD}")

    def fetch(self, path, *options):
        browser = "--cookie", "/root/cookies", "--cookie-jar", "/root/cookies", "--header", f"Origin: {HUB}"
        trust = "--cacert", f"{SITE}/hub.pem"
        return self._run(shlex.join(["curl", "-sS", "--fail-with-body", *browser, *trust, *options, HUB + path]))

    def api(self, method, path, **body):
        sent = ["--json", json.dumps(body)] if body else []
        return json.loads(self.fetch(f"/api/v1{path}", "--request", method, *sent) or "null")


def start_receiver(kiosk):
    """Under an authority that the machine has been told to trust, as a company's own would be."""
    kiosk.run("""
        echo 127.0.0.3 receiver.test >>/etc/hosts
        openssl req -x509 -noenc -subj /CN=receiver.test -addext subjectAltName=DNS:receiver.test \\
            -keyout /root/receiver.key -out /usr/local/share/ca-certificates/receiver.crt
        update-ca-certificates
        systemd-run --unit receiver python3 /mnt/checkout/tests/boot/receiver.py
    """)
