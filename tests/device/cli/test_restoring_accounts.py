"""What a restore does to those who can sign in."""

import shutil

import pytest

from device.admin import accounts, sessions
from device.admin.integrations import destinations
from device.admin.new_site import create_site
from device.admin.people import open_directory
from device.directory.roles import Role
from device.site import Site


@pytest.fixture
def session(store, people, sealed, tmp_path):
    """ann's, from before the backup. Since that, bob and a token were removed, cy demoted and dee added."""
    ann, *_ = (accounts.add_admin(store, "test", name, Role.OWNER) for name in ("ann", "bob", "cy"))
    for name in "hr", "payroll":
        accounts.add_token(store, "test", name, Role.VIEWER)
    secret = sessions.start_session(store, ann, "127.0.0.1")
    destinations.set_account(store, "test", destinations.Broker(host="127.0.0.1", port=1))
    sealed("backup", tmp_path / "backup")
    shutil.copy(store.site.store_file, tmp_path / "old.db")
    accounts.remove_account(store, "test", "admin", "bob"), accounts.remove_account(store, "test", "token", "hr")
    accounts.edit_admin(store, "test", "cy", role=Role.VIEWER)
    accounts.add_admin(store, "test", "dee", Role.MANAGER)
    destinations.remove_destination(store, "test", destinations.Broker, "mqtt")
    return secret


@pytest.mark.parametrize("state", ["sound", "damaged", "deleted"])
def test_a_restore_gives_back_no_session_and_no_right_that_was_taken(session, site, store, sealed, tmp_path, state):
    if state == "damaged":
        store.db.execute("UPDATE people SET sealed = zeroblob(99) WHERE key = 1")
    elif state == "deleted":
        site.store_file.unlink()
    restored = sealed("restore", tmp_path / "backup", "--yes", "--json").json()
    since = [] if state == "deleted" else ["cy (viewer)", "dee (manager)"]
    assert (restored["admins"], restored["tokens"]) == (["ann (owner)", *since], ["payroll (viewer)"])
    assert restored["kept_store"] == (state == "sound")
    with open_directory(site, "test") as after:
        assert sessions.signed_in(after, session) is None
    assert restored["integrations"] == (["mqtt to 127.0.0.1:1"] if state == "deleted" else [])


def test_an_old_copy_of_the_store_gives_back_none_either(session, site, tmp_path):
    (tmp_path / "old.db").replace(site.store_file)
    with open_directory(site, "test") as store:
        assert [each.name for kind in accounts.KINDS for each in accounts.list_accounts(store, kind)] == [
            "ann",
            "payroll",
        ]


def test_a_new_machine_keeps_its_own_admin_and_lists_the_backups_to_be_confirmed(session, sealed, tmp_path):
    create_site(new := Site(tmp_path / "new"), portrait_network=None)
    with open_directory(new, "test") as store:
        accounts.add_admin(store, "test", "eve", Role.OWNER)
    told = sealed("restore", tmp_path / "backup", "--site", new.root).out
    assert "Admins: ann (owner), bob (owner), cy (owner), eve (owner). Remove" in told and "Tokens: hr" in told
