"""A real PostgreSQL server of the test's own, on a Unix socket."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psycopg

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


class Server:
    def __init__(self, folder):
        self.data = folder / "data"
        self._folder = folder
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        if not self.data.exists():
            options = "--no-sync", "--auth=trust", "--username=facegate", "--wal-segsize=1", "--locale=C.UTF-8"
            self._run("initdb", *options)

    def start(self):
        options = f"-c listen_addresses='' -c unix_socket_directories={self._folder} -c wal_recycle=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def processes(self):
        """They are those that work in its folder."""
        return [int(each.name) for each in Path("/proc").glob("[0-9]*") if _works_in(each, self.data)]

    def kill(self):
        """By SIGKILL, if it is running."""
        while running := self.processes():
            for each in running:
                with suppress(ProcessLookupError):
                    os.kill(each, signal.SIGKILL)
            time.sleep(0.05)
        for lock in self.data / "postmaster.pid", *self._folder.glob(".s.*.lock"):
            lock.unlink(missing_ok=True)

    def go_back_to(self, copy):
        self.kill()
        shutil.rmtree(self.data)
        shutil.move(copy, self.data)
        for file in [self.data, *self.data.rglob("*")] if self._user else ():
            shutil.chown(file, self._user)
        self.start()

    def new_database(self):
        name = f"site{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://facegate@/{name}?host={self._folder}"

    def _run(self, program, *arguments):
        command = [PROGRAMS / program, "--pgdata", self.data, *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)


def _works_in(process, folder):
    with suppress(OSError):
        return (process / "cwd").readlink() == folder
    return False


@contextmanager
def postgres_server(disk=None):
    """`disk` mounts one on a folder."""
    with tempfile.TemporaryDirectory() as folder, (disk or nullcontext)(folder):
        server = Server(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.kill()
