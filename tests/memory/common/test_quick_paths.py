"""The short cuts for ASCII text give what the general rules do, since their results are stored."""

import unicodedata
from itertools import islice
from uuid import UUID

from hypothesis import given
from hypothesis import strategies as st

from memory.common.indexing import Facet, token, tokens_of
from memory.common.names import fold, nearby_uuids
from memory.common.terms import terms
from store.records import Saga

ASCII = st.text(st.characters(max_codepoint=127))


@given(ASCII)
def test_an_ascii_name_folds_as_any_other(name):
    assert fold(name) == " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@given(ASCII)
def test_an_ascii_text_has_the_terms_that_it_has_beside_other_letters(text):
    assert terms(text) == terms(f"{text} é")[:-1]


@given(ASCII, st.sampled_from(["a", "b", "c"]))
def test_an_ascii_text_has_the_tokens_of_its_terms_in_its_own_group(text, group_id):
    saga = Saga(uuid="s", group_id=group_id, created_at=0, name="Running", name_key="running", summary=text)

    assert set(tokens_of(saga).split()) == {token(group_id, Facet.WORD, term) for term in terms(f"Running {text}")}


def test_nearby_uuids_are_distinct_uuid4s_with_one_first_byte():
    uuids = list(islice(nearby_uuids(), 3000))

    assert [str(UUID(uuid, version=4)) for uuid in uuids] == uuids
    assert (len(set(uuids)), len({uuid[:2] for uuid in uuids}), {uuid[19] for uuid in uuids}) == (3000, 1, set("89ab"))
