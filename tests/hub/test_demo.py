from tests.end_to_end.conftest import new_rig


def test_the_demo_shows_groups_a_suspension_and_a_lockdown_at_three_gates():
    with new_rig() as rig:
        visits = rig.json("demo", "--hub")["visits"]
        assert not any(rig.folder.iterdir())
    assert [(visit["gate"], visit["person"] or visit["reason"]) for visit in visits] == [
        ("lobby", "ben"),
        ("office", "cleo"),
        ("server-room", "no_match"),
        ("server-room", "ada"),
        ("office", "suspended"),
        ("lobby", "ada"),
        ("lobby", "lockdown"),
    ]
