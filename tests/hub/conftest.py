import os

import pytest

from tests.hub.building import Building
from tests.hub.postgres import PROGRAMS, postgres_server


@pytest.fixture(scope="session")
def postgres():
    if not PROGRAMS and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed: apt install postgresql")
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def building(request):
    options = ["--database", request.getfixturevalue("postgres").new_database()] if request.param == "postgres" else []
    with Building(*options) as made:
        made.start_hub()
        yield made


on_sqlite = pytest.mark.parametrize("building", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("building", ["postgres"], indirect=True)
