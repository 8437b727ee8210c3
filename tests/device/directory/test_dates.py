import pytest

from device.directory.dates import parse_date
from pipeline.errors import BadInput


@pytest.mark.parametrize(
    "typed",
    [
        *("2027-03-14", "2027/3/14", "20270314", "14/03/2027", "3/14/2027", "14.3.2027", " 14 March 2027 "),
        *("March 14th, 2027", "14-Mar-2027", "2027-03-14 00:00:00", "2027-03-14T00:00:00Z", "Sunday, 14 March 2027"),
    ],
)
def test_date_as_people_type_it(typed):
    assert parse_date(typed) == "2027-03-14"


def test_date_that_reads_one_way_is_not_ambiguous():
    assert [parse_date(typed) for typed in ("2027-03-04", "4 March 2027", "Mar 4, 2027")] == ["2027-03-04"] * 3
    assert parse_date("04/04/2027") == "2027-04-04"


@pytest.mark.parametrize(
    "typed",
    [
        *("03/04/2027", "3.4.2027", "14/03/27", "March 2027", "2027", "2027-02-30", "2027-14-03", "46460", ""),
        *("2027-03-14 17:00", "tomorrow", "9" * 30),
    ],
)
def test_ambiguous_or_partial_date_is_refused(typed):
    with pytest.raises(BadInput, match="YYYY-MM-DD"):
        parse_date(typed)
