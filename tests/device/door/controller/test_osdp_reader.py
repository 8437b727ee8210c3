"""Against libosdp's own panel, across a pseudo-terminal."""

import os
import select
import threading
from contextlib import closing, suppress
from pathlib import Path

import osdp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.door.controller import wiegand
from device.door.controller.osdp_reader import OsdpReader, read_key, receive_key
from pipeline.errors import BadInput, Fault
from tests.device.door.controller.stamps import accept_of
from tests.device.waiting import until

KEY = bytes.fromhex("8f3a51c7e0d9462bb1047c5d9ea2f638")
ADDRESS = 5


class Cable(osdp.Channel):
    def __init__(self):
        self.descriptor, far_end = os.openpty()
        self.port = Path(os.ttyname(far_end))
        os.close(far_end)
        os.set_blocking(self.descriptor, False)
        self.carried = b""

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            self.carried += (received := os.read(self.descriptor, max_bytes))
            return received
        return b""

    def write(self, buf):
        return os.write(self.descriptor, buf)

    def flush(self):
        pass


class Bus:
    def __init__(self, panel_key=KEY):
        self.now_s = 0
        self.cable = Cable()
        self.reader = OsdpReader(
            self.cable.port, KEY, address=ADDRESS, baud=9600, bits=26, manual_card=99, clock=lambda: self.now_s
        )
        flags = [osdp.LibFlag.EnforceSecure] if panel_key else []
        info = osdp.PDInfo(ADDRESS, self.cable, scbk=panel_key, flags=flags)
        self.panel = osdp.ControlPanel([info], osdp.LogLevel.Emergency)

    def turn(self):
        self.panel.ctx.refresh()
        self.reader.poll()
        return self.panel.get_event(ADDRESS, timeout=-1)

    def events_within(self, replies):
        events, counts = [], []

        def is_done():
            events.append(self.turn())
            counts.append(self.panel.get_metrics(ADDRESS).packets_received)  # since it was last asked
            return sum(counts[1:]) >= replies

        until(is_done)
        return list(filter(None, events))

    def next_card(self):
        read = until(self.turn)
        assert (read.format, read.bits) == (osdp.CardFormat.Wiegand, 26)
        return int.from_bytes(read.data) >> 7 & 0xFFFFFF

    def close(self):
        self.reader.close()
        with suppress(OSError):
            os.close(self.cable.descriptor)


@pytest.fixture
def bus():
    with closing(Bus()) as made:
        until(lambda: made.turn() or made.panel.is_sc_active(ADDRESS))
        yield made


def test_panel_reads_the_card_and_the_cable_does_not_show_it(bus):
    assert bus.reader.open(accept_of(card=0xA1B2C3)) is None
    assert bus.next_card() == 0xA1B2C3
    assert wiegand.encode(0xA1B2C3, 26) not in bus.cable.carried


def test_nothing_is_sent_for_no_card_or_one_that_does_not_fit(bus):
    assert bus.reader.open(accept_of(card=None)) == "no_card"
    assert bus.reader.open(accept_of(card=2**24 + 4711)) == "card_too_large"
    assert bus.reader.open(accept_of(person=None, card=None, reason="manual")) is None
    assert bus.next_card() == 99


def test_read_that_expires_while_the_panel_is_away_is_never_sent(bus):
    bus.reader.open(accept_of(card=1, expires_s=2))
    bus.now_s = 2
    assert bus.events_within(replies=3) == []
    bus.reader.open(accept_of(card=2, expires_s=4))
    assert bus.next_card() == 2


def test_panel_can_ask_for_status_and_sound_the_buzzer(bus):
    bus.panel.submit_command(ADDRESS, osdp.commands.Buzzer(on_count=1, rep_count=1))
    bus.panel.submit_command(ADDRESS, osdp.commands.Status(type=osdp.StatusReportType.Local))
    assert until(bus.turn).report == bytes(2)
    assert bus.panel.get_metrics(ADDRESS).nak_count == 0


def test_panel_with_another_key_reads_nothing():
    with closing(Bus(panel_key=bytes(range(16)))) as bus:
        bus.reader.open(accept_of())
        assert bus.events_within(replies=3) == []
        assert not bus.panel.is_sc_active(ADDRESS)


def test_panel_that_speaks_plain_text_is_refused_before_it_reads_a_card():
    with closing(Bus(panel_key=None)) as bus:
        bus.reader.open(accept_of())
        assert until(lambda: bus.turn() or bus.panel.get_metrics(ADDRESS).nak_count > 0) is True


def test_unplugged_adapter_is_a_fault(bus):
    os.close(bus.cable.descriptor)
    bus.cable.descriptor = -1
    with pytest.raises(Fault, match="Check its adapter"):
        until(bus.reader.poll)


def test_key_file_is_read_as_people_save_it(tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf" + KEY.hex(" ").upper().encode() + b"\r\n")
    assert read_key(tmp_path / "key") == KEY


@pytest.mark.parametrize("text", ["", KEY.hex()[:-2], "00" * 16, "303132333435363738393a3b3c3d3e3f"])
def test_short_or_well_known_key_is_refused(tmp_path, text):
    (tmp_path / "key").write_text(text)
    with pytest.raises(BadInput, match="32 hexadecimal digits"):
        read_key(tmp_path / "key")


def test_26_bits_are_parity_facility_number_and_parity():
    assert f"{int.from_bytes(wiegand.encode(90 * 65536 + 324, 26)):032b}" == "".join(
        ["0", "01011010", "0000000101000100", "0", "000000"]
    )


@given(st.sampled_from([(26, 13), (34, 17), (37, 19), (58, 29)]), st.data())
def test_every_format_carries_the_whole_number_and_both_parities(form, data):
    bits, covered = form
    card = data.draw(st.integers(0, 2 ** (bits - 2) - 1))
    sent = "".join(f"{byte:08b}" for byte in wiegand.encode(card, bits))[:bits]
    assert (sent[:covered].count("1") % 2, int(sent[1:-1], 2), sent[-covered:].count("1") % 2) == (0, card, 1)
    with pytest.raises(ValueError, match="does not fit"):
        wiegand.encode(card + 2 ** (bits - 2), bits)


def test_it_keeps_up_on_a_bus_with_seven_busy_readers(bus):
    def poll_of(address):
        packet = bytes([0x53, address, 7, 0, 0, 0x60])
        return b"\xff" + packet + bytes([-sum(packet) % 256])

    others = b"".join(poll_of(address) for address in range(10, 17)) * 8  # 20 ms of a bus at 230,400 baud
    plain_write = bus.cable.write
    bus.cable.write = lambda packet: plain_write(others + packet) - len(others)
    assert bus.reader.open(accept_of(card=4711)) is None
    until(lambda: bus.panel.ctx.refresh() or select.select([bus.reader._channel.port], [], [], 0)[0])
    bus.reader.poll()
    assert select.select([bus.cable.descriptor], [], [], 5)[0]  # It has answered in one turn.
    assert bus.next_card() == 4711


def test_a_panel_keys_the_reader_in_install_mode_which_ends_by_itself(tmp_path):
    cable, file = Cable(), tmp_path / "osdp.key"
    held_open = os.open(cable.port, os.O_RDWR | os.O_NOCTTY)
    with pytest.raises(Fault, match="no panel set a key"):
        receive_key(cable.port, file, address=ADDRESS, baud=9600, wait_s=0.05)
    reader = threading.Thread(target=receive_key, args=(cable.port, file), kwargs={"address": ADDRESS, "baud": 9600})
    reader.start()
    panel = osdp.ControlPanel([osdp.PDInfo(ADDRESS, cable, scbk=KEY)], osdp.LogLevel.Emergency)
    until(lambda: panel.ctx.refresh() or not reader.is_alive())
    assert (read_key(file), file.stat().st_mode & 0o777) == (KEY, 0o600)
    with pytest.raises(BadInput, match="exists already"):
        receive_key(cable.port, file, address=ADDRESS, baud=9600)
    os.close(held_open), os.close(cable.descriptor)
