import os
from contextlib import closing

import pytest

from device.door.controller.command import Command
from pipeline.errors import BadInput
from tests.device.door.controller.stamps import accept_of
from tests.device.waiting import until


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(script):
        (tmp_path / "un lock").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "un lock").chmod(0o700)
        return "'./un lock' front"

    return write


def lines_of(path):
    return until(lambda: path.exists() and path.read_text().splitlines())


def test_fields_arrive_as_arguments_and_no_shell_reads_them(program, tmp_path):
    person = "$(touch planted); 'x' *"
    with closing(Command(program('printf "%s\\n" "$@" > draft; mv draft got'), 2.5)) as command:
        assert command.open(accept_of(person=person, card=None)) is None
        assert lines_of(tmp_path / "got") == ["front", "main", person, "", "match", "2.5"]
    assert not (tmp_path / "planted").exists()


def test_program_that_hangs_is_not_waited_for_and_is_ended(program, tmp_path, caplog):
    now_s = 0
    with closing(Command(program("trap '' TERM; echo $$ > pid; exec sleep 600"), 3, lambda: now_s)) as command:
        assert command.open(accept_of()) is None
        pid = int(lines_of(tmp_path / "pid")[0])
        for now_s in 7.9, 8, 8.9:  # noqa: B007
            command.poll()
            os.kill(pid, 0)
        now_s = 9
        until(lambda: command.poll() or "status -9" in caplog.text)


def test_hung_programs_do_not_pile_up(program):
    with closing(Command(program("exec sleep 600"), 3)) as command:
        assert [command.open(accept_of()) for _ in range(17)] == [None] * 16 + ["command_failed"]


def test_program_can_lock_the_door_again_when_the_controller_ends(program, tmp_path):
    script = "trap 'echo locked > state; exit' TERM; echo open > state; while :; do sleep 0.01; done"
    with closing(Command(program(script), 3)) as command:
        command.open(accept_of())
        assert lines_of(tmp_path / "state") == ["open"]
    assert lines_of(tmp_path / "state") == ["locked"]


def test_program_that_has_gone_leaves_the_door_shut(program, tmp_path):
    command = Command(program("true"), 3)
    (tmp_path / "un lock").unlink()
    assert command.open(accept_of()) == "command_failed"


@pytest.mark.parametrize("written", ["", "./absent", "'./un lock"])
def test_command_that_cannot_run_is_refused_at_the_start(written):
    with pytest.raises(BadInput, match="--command"):
        Command(written, 3)
