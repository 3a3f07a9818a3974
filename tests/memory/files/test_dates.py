import pytest

from memory.common.errors import BadInput
from memory.common.times import parse_moment
from memory.files.dates import AmbiguousDate, DateParser


def read(value, *others, day_first=None):
    return DateParser(lambda: [value, *others], day_first).start(value)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (1952, "1952"),
        (1952.0, "1952"),
        ("360", "0360"),
        ("20210315", "2021-03-15"),
        ("2021/3/5", "2021-03-05"),
        ("2021. 3. 5.", "2021-03-05"),
        ("3/2021", "2021-03"),
        ("15/03/2021", "2021-03-15"),
        ("3/15/2021", "2021-03-15"),
        ("15.03.2021", "2021-03-15"),
        ("4/4/2021", "2021-04-04"),
        ("March 2021", "2021-03"),
        ("5 Mar 2021", "2021-03-05"),
        ("05-MAR-2021", "2021-03-05"),
        ("Sept. 5, 2021", "2021-09-05"),
        ("Friday, March 5th, 2021", "2021-03-05"),
        ("5. März 2021", "2021-03-05"),
        ("5 de marzo de 2021", "2021-03-05"),
        ("1er août 2021", "2021-08-01"),
        ("2021年3月5日", "2021-03-05"),
        ("２０２１-03-05", "2021-03-05"),
        ("3/15/2021 9:30 PM", "2021-03-15T21:30:00Z"),
        ("3/15/2021 12:05 AM", "2021-03-15T00:05:00Z"),
        ("2021-03-15 09:30:00 UTC", "2021-03-15T09:30:00Z"),
        ("Mon, 15 Mar 2021 18:00:00 +0900", "2021-03-15T18:00:00+09:00"),
    ],
)
def test_spellings_keep_their_precision(written, meant):
    assert read(written) == parse_moment(meant)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("-0405", "BC years"),
        (-44, "BC years"),
        ("44 BC", "BC years"),
        ("44270", "serial number"),
        ("15/03/21", "two digits"),
        ("Mar-21", "two digits"),
        ("30/02/2021", "no such time"),
        ("0 March 2021", "no such time"),
        ("0", "no such time"),
        *((vague, "not a time") for vague in ("circa 1990", "before 2020", "Q3 2021", "2020-2021", "spring 2021")),
        ("yesterday", "not a time"),
        ("2021-03-15 09:30 EST", "not a time"),
        (True, "not a time"),
    ],
)
def test_what_would_be_a_guess_is_refused(written, cause):
    with pytest.raises(BadInput, match=cause):
        read(written)


def test_other_dates_or_a_flag_tell_day_from_month():
    assert read("01/02/2024", "25/12/2023") == read("01/02/2024", day_first=True) == parse_moment("2024-02-01")
    assert read("01/02/2024", "12/25/2023") == read("01/02/2024", day_first=False) == parse_moment("2024-01-02")


@pytest.mark.parametrize("others", [["03/04/2024", "2024-12-25"], ["25/12/2023", "12/25/2023"]])
def test_with_no_evidence_or_both_kinds_it_offers_the_flags(others):
    with pytest.raises(AmbiguousDate, match="--day-first or --month-first"):
        read("01/02/2024", *others)
