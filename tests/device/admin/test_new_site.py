import os

import pytest

from device.admin.new_site import create_site
from device.site import Site

USERS = 100


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its group")
def test_a_new_site_is_open_to_its_makers_own_group_and_not_to_one_that_everyone_is_in(tmp_path):
    create_site(own := Site(tmp_path / "own"), portrait_network=None)
    os.setegid(USERS)
    try:
        create_site(shared := Site(tmp_path / "shared"), portrait_network=None)
    finally:
        os.setegid(0)
    assert [site.root.stat().st_mode & 0o777 for site in (own, shared)] == [0o750, 0o700]
