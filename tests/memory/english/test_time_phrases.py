import pytest

from memory.common.times import format_instant, parse_moment
from memory.english.time_phrases import read_time
from memory.english.tokenizer import keys_of

WEDNESDAY = parse_moment("2024-06-12T15:00:00Z").at


@pytest.mark.parametrize(
    ("text", "bound", "first", "after"),
    [
        ("in March 2021", "AT", "2021-03-01", "2021-04-01"),
        ("on the 3rd of May, 2021", "AT", "2021-05-03", "2021-05-04"),
        ("on Tuesday, Sept. 7, 2021", "AT", "2021-09-07", "2021-09-08"),
        ("on 25/12/2020", "AT", "2020-12-25", "2020-12-26"),
        ("on 03/04/2020", "AT", "2020-01-01", "2021-01-01"),
        ("in August", "AT", "2023-08-01", "2023-09-01"),
        ("in May last year", "AT", "2023-05-01", "2023-06-01"),
        ("last June", "AT", "2023-06-01", "2023-07-01"),
        ("last Wednesday", "AT", "2024-06-05", "2024-06-06"),
        ("last week", "AT", "2024-06-03", "2024-06-10"),
        ("last winter", "AT", "2023-12-01", "2024-03-01"),
        ("the day before yesterday", "AT", "2024-06-10", "2024-06-11"),
        ("seven months ago", "AT", "2023-11-01", "2023-12-01"),
        ("a couple of years ago", "AT", "2022-01-01", "2023-01-01"),
        ("in Q4 2021", "AT", "2021-10-01", "2022-01-01"),
        ("since early 2020", "SINCE", "2020-01-01", "2021-01-01"),
        ("2019–present", "SINCE", "2019-01-01", "2020-01-01"),
        ("until next month", "UNTIL", "2024-07-01", "2024-08-01"),
        ("for the past 3 years", "FOR", "2021-01-01", "2022-01-01"),
        ("from November to February 2020", "SPAN", "2019-11-01", "2019-12-01"),
    ],
)
def test_a_phrase_is_read_whole(text, bound, first, after):
    keys = keys_of(text)
    phrase = read_time(keys, 0, WEDNESDAY)
    assert (phrase.bound.name, phrase.stop) == (bound, len(keys))
    assert [format_instant(instant)[:10] for instant in phrase.moment[:2]] == [first, after]


@pytest.mark.parametrize("text", ["May", "2019 apples", "on 31 February 2021", "9999 years ago", "in Oslo", "for Ana"])
def test_what_is_no_date(text):
    assert read_time(keys_of(text), 0, WEDNESDAY) is None


@pytest.mark.parametrize("today", ["2024-06-12", "2026-01-05", "2028-02-28"])
def test_a_leap_day_with_no_year_is_the_latest_that_there_was(today):
    phrase = read_time(keys_of("on 29 February"), 0, parse_moment(today).at)
    assert [format_instant(day.at)[:10] for day in (phrase.moment, phrase.upcoming)] == ["2024-02-29", "2028-02-29"]
