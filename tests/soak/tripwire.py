"""Killing a command straight after its Nth change to a file.

inotify can send a signal of any kind with each event. With SIGSTOP, the command halts as each system call that writes,
makes, renames or deletes a file returns, however fast or busy the machine is.
"""

import fcntl
import os
import signal

from inotify_simple import INotify, flags

from tests.soak.command import Command

_CHANGES = flags.MODIFY | flags.CREATE | flags.DELETE | flags.MOVED_TO


def kill_at(change, site, *arguments):
    """Or as soon as it prints its answer, if that comes first. Returns how it ended, and the changes that it made."""

    def watch_every_folder():
        for folder, _, _ in os.walk(site.parent):
            inotify.add_watch(folder, _CHANGES)

    def arm(command):
        inotify.add_watch(command.out.name, flags.MODIFY)
        fcntl.fcntl(inotify, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(inotify, fcntl.F_SETSIG, signal.SIGSTOP)
        fcntl.fcntl(inotify, fcntl.F_SETFL, os.O_ASYNC)

    with INotify() as inotify:
        watch_every_folder()
        command, changes = Command(site, *arguments, first=arm), 0
        while not (ended := command.wait(os.WUNTRACED)):
            changes += 1
            if any(event.mask & flags.ISDIR for event in inotify.read(timeout=0)):
                watch_every_folder()
            is_due = changes == change or os.fstat(command.out.fileno()).st_size
            os.kill(command.pid, signal.SIGKILL if is_due else signal.SIGCONT)
    return ended.expect(-signal.SIGKILL), changes
