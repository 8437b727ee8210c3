"""A booted machine as its installer, its scanner and its visitors know it. The installer types what the manual says."""

import re

import cv2
import numpy as np

from tests.boot.debian import until
from tests.boot.manual import CHECKOUT, manual

SITE = "/var/lib/facegate"
UNITS = "facegate", "facegate-door", "facegate-kiosk", "facegate-browser"
HUB = "facegate-hub"
# The ground of each kind of scene, which the page's corner shows.
GROUNDS = {
    colour: kind or "ready"
    for kind, colour in re.findall(
        r'body(?:\[data-kind="(\w+)"\])? \{\s+--ground: #(\w{6})',
        (CHECKOUT / "device/kiosk/page/kiosk.css").read_text(),
    )
}
# A container has no console, graphics or input devices. All else is as the unit is shipped.
HEADLESS = """[Service]
TTYPath=
StandardInput=null
Environment=WLR_BACKENDS=headless WLR_RENDERER=pixman
"""
# Prints all that its user can do in the site.
TRY_EVERYTHING = f"""
import os, socket
os.chdir("{SITE}")
for name in "door ctl open stat view page".split():
    if socket.socket(socket.AF_UNIX).connect_ex(f"run/{{name}}.sock") == 0:
        print(name)
for path in "keys/store.key", "store/gate.db", "gate.yaml", "spool/", "run/":
    if os.access(path, os.R_OK if path.startswith(("keys", "store")) else os.W_OK):
        print(path.split("/")[0])
"""


class Kiosk:
    def __init__(self, system, checkouts):
        self._checkouts = checkouts
        self.run, self.start, self.unit = system.run, system.start, system.unit
        self.name = "main"
        self.run("printf '[global]\\nno-index = yes\\nfind-links = /mnt/wheels\\n' >/etc/pip.conf")
        self.run("cp -a /mnt/visitors /srv")  # A restart unmounts them.
        self.run("echo 127.0.0.1 localhost $(hostname) >/etc/hosts")

    def install(self, checkout, check=True, steps=("install.md", "As a service"), options="", typed=None):
        model = self.run("ls /srv/visitors/sface.onnx || echo none")
        commands = manual(*steps, self._checkouts[checkout])
        commands = commands.replace("service install", f"service install --portrait-model {model} {options}")
        return self.run(f"cd /mnt/{checkout}\n{commands}", check, typed)

    def connect_door_and_scanner(self):
        """The lock is `echo`, so the journal shows for whom it was opened."""
        self.run(re.sub(r"--gpio [^']+", "--command echo", manual("door.md", "As a service")))
        self.run("useradd --groups facegate-spool scanner")
        self.run(f"sudo -u scanner cp /srv/visitors/camera.yaml {SITE}/spool")

    def start_browser(self):
        self.run("mkdir /etc/systemd/system/facegate-browser.service.d")
        self.run(f"echo '{HEADLESS}' >/etc/systemd/system/facegate-browser.service.d/headless.conf")
        self.run("systemctl daemon-reload")
        self.run(re.sub(r".*apt install.*", "", manual("install.md", "The screen")))

    def step_up(self, visitor):
        copy = f'for file in *; do cp "$file" "{SITE}/spool/$$-$file"; done'
        self.run(f"cd /srv/visitors/{visitor}; sudo -u scanner sh -c '{copy}'")

    def door_log(self):
        return self.run("journalctl --unit facegate-door --output cat").splitlines()

    def opened_for(self):
        return [line.split()[1] for line in self.door_log() if line.startswith(f"{self.name} ")]

    def wait_until_ready(self):
        until(lambda: self.unit("facegate", "StatusText").startswith("ready"))
        until(lambda: [line.split()[-1] for line in self.door_log() if "  gate_" in line][-1:] == ["gate_heard"])
        self.wait_for_screen("ready")

    def add_gates(self, environment=""):
        """The command with which each of the manual's two gates joins a hub on this machine."""
        told = self.run(manual("hub.md", "Add the gates").replace("sudo ", f"sudo {environment} "))
        join = manual("hub.md", "Join").replace("main.example.org", "127.0.0.2")
        return [join.replace("TOKEN", token) for token in re.findall(r"[0-9a-f]{72}", told)]

    def screenshot(self):
        display = "XDG_RUNTIME_DIR=/run/user/$(id -u facegate-browser) WAYLAND_DISPLAY=wayland-0"
        ppm, _ = self.start(f"{display} grim -t ppm - 2>/dev/null").communicate()
        return cv2.imdecode(np.frombuffer(ppm, np.uint8), cv2.IMREAD_COLOR_RGB) if ppm else None

    def scene(self):
        pixels = self.screenshot()
        return None if pixels is None else GROUNDS.get(pixels[4, 4].tobytes().hex())

    def wait_for_screen(self, kind):
        until(lambda: self.scene() == kind)

    def check_that_ada_alone_gets_in(self):
        self.wait_until_ready()
        before = self.opened_for()
        self.step_up("stranger")
        self.wait_for_screen("refused")
        self.step_up("ada")
        self.wait_for_screen("welcome")
        assert until(lambda: self.opened_for()[len(before) :]) == ["ada"]

    def rights_of(self, unit):
        """What the user and groups that a unit runs with can do, even outside its sandbox."""
        status = self.run(f"cat /proc/{self.unit(unit, 'MainPID')}/status")
        uid, gid, groups = (re.search(rf"{field}:(.*)", status)[1].split() for field in ("Uid", "Gid", "Groups"))
        become = f"setpriv --reuid {uid[0]} --regid {gid[0]} --groups {','.join([gid[0], *groups])}"
        return set(self.run(f"{become} python3 - <<'END'{TRY_EVERYTHING}END").split())

    def check_that_the_screen_can_only_view(self):
        sockets, files = {"door", "ctl", "open", "stat", "view", "page"}, {"keys", "store", "gate.yaml", "spool", "run"}
        assert self.rights_of("facegate") == sockets | files
        assert self.rights_of("facegate-kiosk") == self.rights_of("facegate-browser") == {"view", "page"}
        assert self.rights_of("facegate-door") == {"door"}
