import os
from pathlib import Path

import pytest
from hypothesis import settings

TEST_DATA = Path(os.environ.get("FACEGATE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()

# Tests start hundreds of processes, and each would compile the whole product again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

pytest.register_assert_rewrite("tests.boot.kiosk")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# These have the long files. Begun last, one of them would keep a core busy after the others had finished.
_FIRST = "soak", "end_to_end", "console", "hub"


def pytest_collection_modifyitems(items):
    def place(item):
        return next((number for number, folder in enumerate(_FIRST) if folder == item.path.parent.name), len(_FIRST))

    items.sort(key=place)


@pytest.fixture(scope="session")
def test_data():
    if not TEST_DATA.is_dir():
        pytest.skip("the test data is absent: set FACEGATE_TEST_DATA")
    return TEST_DATA
