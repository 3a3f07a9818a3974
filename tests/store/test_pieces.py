"""Large JSON gives the same values and bytes in pieces as whole, and no one call is given much of it."""

import json
import random
import threading

import msgspec
import pytest

from store.pieces import decoding, encoding
from store.pieces.containers import LongDict, LongList, free_in_pieces, joined
from store.records import Entity, EntityClaim
from tests.support.server import PATIENCE_SECONDS

CHARACTERS = 'ab ,:[]{}"\\\n/ué中😀\0'
SHAPES = {
    "empty lists": [[]] * 200_000,
    "numbers": [0] * 300_000,
    "keys": {str(n): n / 7 for n in range(40_000)},
    "one text": 'é😀"\\' * 300_000,
    "deep items": [[[[[[[[[["a"]]]]]]]]]] * 15_000,
    "lists of lists": [[{"a": [1.5] * 9000}] * 3] * 5,
}


def any_value(chance, levels=9):
    def text():
        return "".join(chance.choices(CHARACTERS, k=chance.choice((0, 1, 3, 40))))

    kind, items = chance.randrange(5 if levels else 3), range(chance.choice((0, 1, 1, 2, 5)))
    if kind == 3:
        return [any_value(chance, levels - 1) for _ in items]
    if kind == 4:
        return {text(): any_value(chance, levels - 1) for _ in items}
    return text() if kind else chance.choice((None, True, False, 0, -1.5e-7, 2**70))


def any_json(chance):
    value = [any_value(chance) for _ in range(4)]
    return json.dumps(value, ensure_ascii=chance.random() < 0.5, indent=chance.choice((None, None, 1, 20))).encode()


def entity(attributes, **fields):
    return Entity(uuid="u", group_id="g", created_at=0, name="n", name_key="n", attributes=attributes, **fields)


def outcome(decode, text):
    try:
        return msgspec.json.encode(decode(text))
    except (msgspec.DecodeError, UnicodeError):
        return "refused"


@pytest.fixture
def tiny_pieces(monkeypatch):
    for name, size in (("WHOLE_BYTES", 0), ("_PIECE_BYTES", 32)):
        monkeypatch.setattr(decoding, name, size)
    for name, size in (("_BUFFER_BYTES", (16, 64)), ("_PIECE_BYTES", 20)):
        monkeypatch.setattr(encoding, name, size)


@pytest.mark.usefixtures("tiny_pieces")
def test_any_json_is_decoded_and_encoded_as_it_would_be_whole():
    chance = random.Random(1)
    for _ in range(500):
        text = any_json(chance)
        value, whole = decoding.decode(text, object), msgspec.json.decode(text)
        assert value == whole
        assert encoding.encode(value) == msgspec.json.encode(whole)


@pytest.mark.usefixtures("tiny_pieces")
def test_damaged_json_is_refused_exactly_when_it_would_be_whole():
    chance = random.Random(2)
    for _ in range(5000):
        text = any_json(chance)
        place, new = chance.randrange(len(text)), chance.choice((b"", *(bytes([b]) for b in b',:[]{}"\\ 1u\x80')))
        text = text[:place] + new + text[place + chance.choice((0, 1, 1, len(text))) :]
        assert outcome(lambda sent: decoding.decode(sent, object), text) == outcome(msgspec.json.decode, text), text


@pytest.mark.parametrize("ending", [b"x]", b"1 2]", b"1}", b"1]x", b"1"])
def test_an_error_names_its_place_in_the_whole_text(ending):
    text = b"[" + b"0," * 200_000 + ending
    with pytest.raises(msgspec.DecodeError, match=r"\(byte 40000\d\)|truncated"):
        decoding.decode(text, object)


def test_a_value_is_encoded_at_once_only_if_it_is_small():
    assert encoding.encoded_if_small({"a": [1]}) == b'{"a":[1]}'
    assert encoding.encoded_if_small([0] * 200_000) == msgspec.json.encode([0] * 200_000)
    assert encoding.encoded_if_small([0] * 300_000) is None


def test_a_repeated_key_keeps_its_last_value():
    text = b'{"a": 1, "b": "%b", "a": 2}' % (b"x" * 300_000)
    assert decoding.decode(text, dict)["a"] == 2


@pytest.mark.parametrize("shape", SHAPES)
def test_no_call_decodes_or_encodes_much(shape, monkeypatch):
    record = entity({"v": SHAPES[shape]}, claims=(EntityClaim(), EntityClaim(attributes={"w": SHAPES[shape]})))
    whole, decoded, encoded = msgspec.json.encode(record), [], []
    decode, encode = msgspec.json.decode, msgspec.json.encode
    monkeypatch.setattr(msgspec.json, "decode", lambda text: decoded.append(len(text)) or decode(text))
    monkeypatch.setattr(encoding, "_BUFFER_BYTES", (2**16,))
    monkeypatch.setattr(encoding, "_encode", lambda value: encoded.append(len(text := encode(value))) or text)
    assert encoding.encode_record(record) == whole
    assert decoding.decode_rows(whole, Entity) == [record]
    assert max(decoded) < 9000
    assert sum(decoded) < 2 * len(whole)
    assert max(encoded) < len(whole) / 4


@pytest.mark.parametrize("sizes", [(), (1,), (400,) * 500, (1, 300_000, 300_000, 1, 200_000, 70_000, 60_000, 250_000)])
def test_rows_of_any_size_come_back_in_order(sizes):
    records = [entity({"n": place, "text": "\n," * (size // 3)}) for place, size in enumerate(sizes)]
    rows = decoding.ROW_SEPARATOR.encode().join(map(encoding.encode_record, records))
    assert decoding.decode_rows(rows, Entity) == records


class Witness:
    def __init__(self, seen):
        self.seen = seen

    def __del__(self):
        self.seen()


@pytest.mark.parametrize("kind", [LongList, LongDict])
def test_a_long_container_is_freed_by_another_thread_once_it_is_dropped(kind):
    threads, freed = [], threading.Event()
    witness = [Witness(lambda: (threads.append(threading.current_thread()), freed.set()))]
    container = joined([], [witness.pop()]) if kind is LongList else joined({}, {"a": witness.pop()})
    assert type(container) is kind
    assert not freed.wait(0.25)
    del container
    assert freed.wait(PATIENCE_SECONDS)
    assert threads != [threading.current_thread()]


def test_freeing_in_pieces_takes_apart_only_what_is_not_shared():
    shared, left = [[1]], []
    shared.append(shared)
    parts = [{"own": [Witness(lambda: left.append(len(parts))) for _ in range(3)], "shared": shared}]
    free_in_pieces(parts)
    assert len(set(left)) == 3
    assert shared[0] == [1]
