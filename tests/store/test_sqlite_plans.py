"""SQLite has no statistics here, so the index that it picks depends on how a statement is written."""

from contextlib import closing

import pytest

from store.query import RowIn, Select
from store.records import Fact
from store.sqlite.database import connect
from store.sqlite.statements import statement


@pytest.mark.stores("sqlite")
async def test_a_subjects_replacing_facts_have_an_index_of_their_own(store):
    rows = [("hub", "knows", True), ("hub", "owns", True)]
    sql, parameters = statement(Select(Fact, ("g",), (RowIn(("source", "name_key", "replaces"), rows),)), "body")
    with closing(connect(store.path)) as connection:
        plan = str(connection.execute(f"EXPLAIN QUERY PLAN {sql}", parameters).fetchall())
    assert "fact_replacing (source=? AND name_key=?" in plan
