import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.site.settings import FUSED_METHODS, SHAPE_METHODS, Settings, read_settings, spell_rate
from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.errors import BadInput
from pipeline.matching.attempt import DEFAULT_FALSE_ACCEPT_RATE
from pipeline.methods import METHODS, reads_shape


def read(site, text):
    site.settings_file.write_text(text)
    return read_settings(site)


def test_the_shipped_file_states_the_defaults(site):
    assert read_settings(site) == Settings()
    assert read_settings(site).model_fields_set == set(Settings.model_fields)
    assert Settings().false_accept_rate == DEFAULT_FALSE_ACCEPT_RATE


@pytest.mark.parametrize(
    "written",
    ["1 in 1,000,000", "1 in a million", "One in a Million", "1 in 1 000 000", "1/1000000", "1e-6", "0.000001"],
)
def test_a_rate_is_read_as_admins_write_it(site, written):
    assert read(site, f"false_accept_rate: {written}").false_accept_rate == 1e-6


@pytest.mark.parametrize("method", [*FUSED_METHODS, *SHAPE_METHODS])
def test_a_method_for_the_door_reads_the_range_by_channels_that_were_measured_on_real_faces(method):
    channels = METHODS[Settings(method=method).method].channels
    assert set(channels) <= set(Bundle.load(shipped.MODELS).limits.matching.priors)
    assert any(map(reads_shape, channels))
    assert all(map(reads_shape, channels)) == (method in SHAPE_METHODS)


def test_words_are_read_in_any_case(site):
    settings = read(site, "mode: VERIFY\nretention_days: Never\ntime_zone: europe/paris")
    assert (settings.mode, settings.retention_days, settings.time_zone.key) == ("verify", None, "Europe/Paris")


@given(st.integers(10_000, 1_000_000))
def test_a_rate_that_is_printed_can_be_pasted_back(one_in):
    assert Settings(false_accept_rate=spell_rate(1 / one_in)).false_accept_rate == 1 / one_in


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("gate: a\nmdoe: verify", "line 2.*mdoe.*mode"),
        ("zone:\n  near_mm: 300\n  far: 900", "line 3.*far_mm"),
        ("", "is empty"),
        ("\ufeff\r\n", "is empty"),
        ("method: salient-hausdorff", "line 1.*can hold.*gabor-fusion"),
        ("method: eigenfaces", "line 1.*can hold"),
        ("false_accept_rate: 1 in 100,000\nmethod: gabor-fusion", "line 2.*cannot hold.*1 in 100,000"),
        ("method: gabor-fusion\nshape_alone: true", "line 1.*for the method gate"),
        ("mode: open", "line 1.*identify"),
        ("gate: a/b", "line 1.*letters"),
        ("zone:\n  near_mm: 900\n  far_mm: 800", "less than far_mm"),
        ("zone:\n  far_mm: 1.2", "line 2.*100"),
        ("false_accept_rate: 1 in 100", "between"),
        ("false_accept_rate: 10000", "between"),
        ("false_accept_rate: nan", "between"),
        ("false_accept_rate: 1 in 0", "1 in 100,000"),
        ("false_accept_rate:", "1 in 100,000"),
        ("door:\n  endpoint: tcp://gate.example:5555", "line 2.*IP address"),
        ("time_zone: Paris", "line 1.*such as Europe/Paris"),
        ("retention_days:", "days, or never"),
        ("retention_days: 3", "60"),
        ("groups:\n  hear: staff", "line 2.*unknown key"),
        ("sensor:\n  kind: kinect", "line 2.*realsense"),
        (
            "sensor:\n  left: /dev/video0\n  right: /dev/video2",
            "left is for a sensor of kind stereo, and kind is spool",
        ),
        ("sensor:\n  kind: stereo\n  left: /dev/video0", "both left and right"),
        ("sensor:\n  kind: stereo\n  left: a\n  right: a", "side_by_side"),
        ("sensor:\n  kind: replay", "set folder"),
        ("door:\n  endpoint: ipc://@door", "ipc://PATH"),
    ],
)
def test_a_mistake_is_named(site, text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(site, text)
