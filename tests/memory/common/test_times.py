import pytest

from memory.common.errors import BadInput
from memory.common.times import Clock, format_instant, parse_moment, span
from store.instants import FOREVER


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2021", "2021-01-01T00:00:00Z"),
        ("0360", "0360-01-01T00:00:00Z"),
        ("2021-03", "2021-03-01T00:00:00Z"),
        ("2021-03-15T18:00:00+09:00", "2021-03-15T09:00:00Z"),
        ("2021-03-15 09:30", "2021-03-15T09:30:00Z"),
        ("2021-03-15t09:30:00.123456789z", "2021-03-15T09:30:00.123456Z"),
        ("9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59.999999Z"),
    ],
)
def test_times_are_read_and_written_in_utc(written, meant):
    assert format_instant(parse_moment(written).at) == meant


@pytest.mark.parametrize(
    "written",
    ["", "0000", "-0405", "2021-13", "2021-00", "2021-02-30", "21", "20210315", "٢٠٢١", "0001-01-01T00:00+01:00"],
)
def test_what_is_no_time_is_refused(written):
    with pytest.raises(BadInput, match="is not a time"):
        parse_moment(written)


@pytest.mark.parametrize(("both", "end"), [("2020", "2021"), ("2020-02", "2020-03"), ("2020-12-31", "2021")])
def test_the_same_period_at_both_ends_means_all_of_it(both, end):
    assert span(parse_moment(both), parse_moment(both)) == (parse_moment(both).at, parse_moment(end).at)


def test_the_last_year_has_no_end():
    assert span(parse_moment("9999"), parse_moment("9999"))[1] == FOREVER


@pytest.mark.parametrize("ends", [("2020", "2020-01"), ("2021", "2020"), ("2020-01-01T00:00Z", "2020-01-01T00:00Z")])
def test_any_other_end_must_follow_its_start(ends):
    with pytest.raises(BadInput, match="is not after the start"):
        span(*map(parse_moment, ends))


def test_the_clock_never_runs_backward():
    clock = Clock()
    clock.wall = iter([50, 10, 60]).__next__
    assert [clock.now() for _ in range(3)] == [50, 50, 60]
