"""A machine that the last release was installed on."""

from tests.boot.kiosk import SITE


def test_an_upgrade_keeps_the_people_and_settings_and_starts_what_was_enabled(kiosk):
    kiosk.install("release", check=False)  # Its units do not stay up under systemd.
    kiosk.run("sudo facegate enroll ada --consent 'form 1' --from /srv/visitors/ada-enrols")
    kiosk.run(f"echo 'welcome: Willkommen' >{SITE}/kiosk-words.yaml; sudo facegate permissions")
    kiosk.connect_door_and_scanner()
    kiosk.run("sudo systemctl enable --now facegate-kiosk")
    assert kiosk.unit("facegate-kiosk", "User") == "facegate"
    settings = kiosk.run(f"cat {SITE}/gate.yaml")

    kiosk.install("checkout")
    kiosk.start_browser()
    kiosk.check_that_ada_alone_gets_in()
    assert kiosk.run(f"cat {SITE}/gate.yaml") == settings
    kiosk.run("sudo facegate log --verify")


def test_the_upgrade_leaves_the_screens_users_able_only_to_view(kiosk):
    kiosk.check_that_the_screen_can_only_view()
