import sys


def test_missing_extra_is_added_by_its_libraries_and_not_by_our_name(facegate, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert f"{sys.executable} -m pip install matplotlib\n" in facegate("reproduce", tmp_path, status=2).err


def test_doctor_tells_a_mistake_in_the_settings_once(facegate, site):
    site.settings_file.write_text("mdoe: verify\n")
    told = facegate("doctor", status=3).out
    assert told.count("mdoe") == 1
    assert "as for settings" in told


def test_a_site_on_postgres_is_not_told_to_start_a_gate(facegate, site):
    site.database_url_file.write_text("postgresql:///facegate")
    assert "only a hub" in facegate("status", status=3).out
    assert "only a hub" in facegate("open", "--reason", "courier", status=2).err
