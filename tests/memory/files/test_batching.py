from msgspec.structs import replace

from memory.files.batches import atomic_sets
from tests.support.scribe import triple


def test_the_rows_of_many_batches_are_gathered_by_subject_and_keep_their_order_on_a_timeline(monkeypatch):
    words = ["Ana|likes|Tea", "Bo|likes|Tea", "Ana|visits|Oslo", "Bo|visits|Rome", "Ana|likes|Jazz"]
    rows, keys = list(map(triple, words)), [tuple(one.split("|")) for one in words]
    monkeypatch.setattr("memory.files.batches._MAX_BATCH_ITEMS", 3)

    assert [list(map(rows.index, own)) for own in atomic_sets(rows, keys, ())] == [[0, 4], [2], [1], [3]]


def test_rows_are_not_gathered_if_that_could_change_which_label_comes_first(monkeypatch):
    words = ["Ana|likes|Tea", "Bo|visits|Oslo", "Ana|visits|Oslo"]
    keys, types = [tuple(one.split("|")) for one in words], [None, "City", "Port"]
    rows = [replace(triple(one), object_type=label) for one, label in zip(words, types, strict=True)]
    monkeypatch.setattr("memory.files.batches._MAX_BATCH_ITEMS", 2)

    assert atomic_sets(rows, keys, ()) == [[row] for row in rows]
