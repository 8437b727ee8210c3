"""Debian 13 in a container, booted under its own systemd. What a test changes there is lost when it halts."""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.boot.manual import manual

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "facegate-boot-test")
PACKAGES = [
    # As on any installed Debian.
    *("systemd-sysv", "dbus", "libpam-systemd", "login", "passwd", "procps", "udev", "sudo", "ca-certificates"),
    *("g++", "make"),  # as the README asks
    *("python3-venv", "python3-dev"),  # for the last release
    *("cage", "chromium", "fonts-noto-core"),  # as the manual asks, for the screen
    "postgresql",  # for a hub
    "curl",  # calls its API
    "grim",  # takes screenshots
]
EXTRAS = "postgres"
PYTHON = "/opt/python/bin/python3.14"
LAGGING_MIRROR = '--aptopt=Acquire::Check-Valid-Until "false"'
# Only a failing test waits this long.
PATIENCE_S = 90
_ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


@contextmanager
def locked_cache():
    """Two containers at once would also share a control group."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def kept(kind, recipe, make):
    """A folder that is made again only when its recipe changes."""
    folder = CACHE / f"{kind}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if not folder.exists():
        for stale in CACHE.glob(f"{kind}-*"):
            subprocess.run(["rm", "-rf", "--one-file-system", stale], check=True)
        (draft := CACHE / f"{kind}-draft").mkdir()
        make(draft)
        draft.rename(folder)
    return folder


def system():
    """With the Python that the manual has an installer fetch: the booted system has no network."""
    options = ["--variant=apt", "--dpkgopt=force-unsafe-io", f"--include={','.join(PACKAGES)}", LAGGING_MIRROR]
    get_python = manual("install.md", "Get Python 3.14")

    def make(root):
        _check(["mmdebstrap", *options, "trixie", root])
        shutil.copy(shutil.which("micromamba"), root / "usr/local/bin")
        _online(root, {}, get_python)

    return kept("system", " ".join([*options, get_python]), make)


def wheels(root, checkouts, pythons):
    """All that pip needs for each checkout on its Python, fetched and compiled beforehand."""

    def fetch(folder):
        script = []
        for name, python in pythons.items():
            wanted = f"--constraint /mnt/{name}/constraints.txt hatchling '/mnt/{name}[{EXTRAS}]'"
            script += [f"{python} -m venv /tmp/{name}", f"/tmp/{name}/bin/pip wheel --wheel-dir /mnt/wheels {wanted}"]
        script.append("rm /mnt/wheels/facegate-*")
        (downloads := CACHE / "pip").mkdir(exist_ok=True)
        shared = f"--bind={folder}:/mnt/wheels", f"--bind={downloads}:/root/.cache/pip"
        _online(root, checkouts, "\n".join(script), "--volatile=overlay", *shared)

    recipe = EXTRAS + "".join((checkout / "constraints.txt").read_text() for checkout in checkouts.values())
    return kept("wheels", recipe, fetch)


def _online(root, mounts, script, *options):
    """Runs a script in the system, unbooted, with this machine's way to the package registries."""
    trusted = "/etc/ssl/certs/ca-certificates.crt"
    trust = f"--bind-ro={ssl.get_default_verify_paths().cafile}:{trusted}", f"-EPIP_CERT={trusted}"
    index = [f"-E{name}={os.environ[name]}" for name in ("PIP_INDEX_URL", "https_proxy") if name in os.environ]
    network = *trust, *index, "--resolv-conf=bind-host"
    _check([*_container(root, mounts), *network, *options, "--as-pid2", "sh", "-ec", script])


def _container(root, mounts):
    return [
        *("env", "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1", "systemd-nspawn", f"--directory={root}"),
        *("--machine=gate", "--console=pipe", "--register=no", "--link-journal=no"),
        *([] if Path("/run/systemd/system").is_dir() else ["--keep-unit"]),  # No systemd here could give it a scope.
        *(f"--bind-ro={folder}:/mnt/{name}" for name, folder in mounts.items()),
    ]


def _check(command):
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.2)
    return value


class Debian:
    def __init__(self, init_pid):
        self._entry = ["nsenter", f"--target={init_pid}", "--all"]

    def start(self, script, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE} | streams
        return subprocess.Popen([*self._entry, "bash", "-euc", script], env=_ENVIRONMENT, **streams)

    def run(self, script, check=True, typed=None):
        """What a script prints, as root. What is `typed` goes to a terminal, a line at each prompt for a password."""
        if typed:
            return self._converse(script, typed)
        process = self.start(script, stderr=subprocess.PIPE, text=True)
        output, errors = process.communicate(timeout=3 * PATIENCE_S)
        assert process.returncode == 0 or not check, f"{script}\nended with {process.returncode}:\n{output}{errors}"
        return output.strip()

    def _converse(self, script, typed):
        lines, shown = typed.encode().splitlines(keepends=True), b""
        command = f"SHELL=/bin/bash script --quiet --return /dev/null --command {shlex.quote(f'set -e; {script}')}"
        with self.start(command, stdin=subprocess.PIPE, bufsize=0) as terminal:
            while more := terminal.stdout.read(4096):
                shown += more
                if lines and re.search(rb"(password|again)[^\n]*: $", shown):
                    terminal.stdin.write(lines.pop(0))
        assert terminal.returncode == 0 and not lines, shown.decode()
        return shown.decode()

    def unit(self, name, field):
        return self.run(f"systemctl show {name} --value --property {field}")


@contextmanager
def booted(root, mounts):
    """Each of the mounts is a folder of this machine, to be read under /mnt."""
    command = [*_container(root, mounts), "--boot", "--volatile=overlay", "--private-network", "--resolv-conf=off"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as container:

        def init_pid():
            assert container.poll() is None, "Debian did not boot"
            children = Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text().split()
            return next((pid for pid in children if Path(f"/proc/{pid}/root/run/systemd/private").exists()), None)

        try:
            debian = Debian(until(init_pid))
            debian.run("systemctl is-system-running --wait", check=False)
            yield debian
        finally:
            container.terminate()  # It halts the system in good order.
