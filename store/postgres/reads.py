"""Turns a query into SQL that leaves the planner one way to run it. Every value is a parameter."""

from collections.abc import Collection, Iterator, Sequence

from store.kinds import EMBEDDED_KINDS
from store.postgres.columns import Parameters, Schema, Statement
from store.postgres.indexes import NAME_START
from store.postgres.seeking import Seek, best_seek
from store.query import Compare, Condition, HasToken, In, RowIn, Select, Touches
from store.records import Record

_PENDING = Compare("embedded", "=", False)
_TOKENS = "string_to_array(r.tokens, ' ')"


def bodies(schema: Schema, query: Select[Record]) -> Statement:
    read = _Read(schema, query)
    return read.parameters.statement(read.rows("r.body"))


def count(schema: Schema, query: Select[Record]) -> Statement:
    read = _Read(schema, query, ())
    return read.parameters.statement(f"SELECT count(*) FROM ({read.rows('1')}) AS found")


def projection(schema: Schema, query: Select[Record], columns: Sequence[str]) -> Statement:
    read = _Read(schema, query, columns)
    return read.parameters.statement(read.rows(", ".join(map(read.column, columns))))


def tally(schema: Schema, query: Select[Record], column: str) -> Statement:
    read = _Read(schema, query, (column,))
    rows = read.rows(f"{read.column(column)} AS value")
    return read.parameters.statement(f"SELECT value, count(*) FROM ({rows}) AS found GROUP BY value")


class _Read:
    def __init__(self, schema: Schema, query: Select[Record], columns: Sequence[str] = ("body",)) -> None:
        self.parameters = Parameters()
        self._schema = schema
        self._query = query
        self._table = schema.table(query.kind)
        self._is_about_vectors = query.where == (_PENDING,) and {*columns, *query.order} <= {"uuid", "group_id"}
        self._limit = "" if query.limit is None else f" LIMIT {query.limit:d}"

    def column(self, name: str) -> str:
        kind = self._query.kind
        if name in ("vector", "embedded") and kind in EMBEDDED_KINDS:
            value = "v.vector" if name == "vector" else "v.vector IS NOT NULL"
            return f"(SELECT {value} FROM {self._schema.vectors(kind)} AS v WHERE v.uuid = r.uuid)"
        if name not in kind.all_columns():
            raise ValueError(f"{kind.__name__} has no column {name!r}")
        return f'r."{name}"'

    def rows(self, result: str) -> str:
        query = self._query
        groups = () if query.groups is None else (In("group_id", query.groups),)
        where = [_normalized(condition) for condition in (*groups, *query.where)]
        found, is_in_order = self._found(where)
        order = "" if is_in_order else self._order_by(list(map(self.column, query.order)))
        return f"SELECT {result} FROM ({found}) AS r{order}{self._limit}"

    def _found(self, where: list[Condition]) -> tuple[str, bool]:
        """Gives a statement for at least the rows that the query wants, and whether it puts them in order."""
        if self._is_about_vectors:
            tests = ["r.vector IS NULL", *map(self._test, where[:-1]), *self._after()]
            return f"SELECT * FROM {self._schema.vectors(self._query.kind)} AS r WHERE {' AND '.join(tests)}", False
        seek = best_seek(self._query, where)
        if not (seek and seek.is_narrow):
            for condition in where:
                if isinstance(condition, Touches):
                    return self._touching(condition.uuids, _without(where, condition)), False
            for condition in where:
                if isinstance(condition, HasToken):
                    return self._having(condition.tokens, _without(where, condition)), False
        if seek:
            is_one_descent = all(len(equality.rows) == 1 for equality in seek.driving)
            return self._seeking(seek, where), is_one_descent and bool(self._index_order(seek))
        return f"SELECT * FROM {self._table} AS r WHERE {' AND '.join(('true', *self._tests(where)))}", False

    def _touching(self, uuids: Collection[str], where: list[Condition]) -> str:
        is_source, is_target = (_normalized(In(end, uuids)) for end in ("source", "target"))
        branches = []
        for own, tests in ((is_source, ()), (is_target, (f"NOT {self._test(is_source)}",))):
            seek = best_seek(self._query, [own, *where])
            assert seek
            branches.append(f"({self._seeking(seek, [own, *where], *tests)})")
        return " UNION ALL ".join(branches)

    def _having(self, tokens: Collection[str], where: list[Condition]) -> str:
        if len(tokens) == 1:
            found = f"{_TOKENS} @> {self.parameters.many('tokens', tokens)}"
        else:
            # One search for each token, since a search for any of many tests them all at each row that it finds.
            each = f"SELECT r.ctid AS place FROM {self._table} AS r WHERE {_TOKENS} @> ARRAY[token] OFFSET 0"
            listed = f"unnest({self.parameters.many('tokens', tokens)}) AS token"
            found = f"r.ctid = ANY(ARRAY(SELECT place FROM {listed}, LATERAL ({each}) AS places))"
        return self._scan([found], self._tests(where))

    def _seeking(self, seek: Seek, where: Sequence[Condition], *more_tests: str) -> str:
        """Descends the index once for each combination of the values that are sought."""
        lists, values, tests = [], dict[str, str](), list(more_tests)
        for number, (columns, rows) in enumerate(seek.driving):
            if len(rows) == 1:
                cells = list(map(self.parameters.one, columns, *rows))
            else:
                cells = [f"list{number}.cell{place}" for place in range(len(columns))]
                names = ", ".join(cell.partition(".")[2] for cell in cells)
                lists.append(f"{self._unnested(columns, rows)} AS list{number} ({names})")
            values |= dict(zip(columns, cells, strict=True))
            # Two texts may have the same hash.
            tests += (f"{self.column(name)} = {cell}" for name, cell in zip(columns, cells, strict=True))
        bounds = [f"{key.spell(self.column(key.column))} = {key.spell(values[key.column])}" for key in seek.sought]
        tests += self._tests(_without(where, *seek.driving))
        scan = self._scan([*bounds, *self._bounds(seek, where)], tests, self._index_order(seek))
        return f"SELECT r.* FROM {', '.join(lists)}, LATERAL ({scan}) AS r" if lists else scan

    def _bounds(self, seek: Seek, where: Sequence[Condition]) -> Iterator[str]:
        if seek.index.only:
            yield self.column(seek.index.only)
        ranged = {key.column: key.spell for key in seek.ranged}
        for condition in where:
            match condition:
                case Compare(name, "<" | "<=" | ">" | ">=" as operator, value) if spell := ranged.get(name):
                    yield f"{spell(self.column(name))} {operator} {spell(self.parameters.one(name, value))}"
        if seek.ordering and (after := self._query.after):
            own = ", ".join(key.spell(self.column(key.column)) for key in seek.ordering)
            pairs = zip(seek.ordering, after, strict=False)
            start = ", ".join(key.spell(self.parameters.one(key.column, value)) for key, value in pairs)
            yield f"({own}) {'<=' if self._query.descending else '>='} ({start})"

    def _index_order(self, seek: Seek) -> str:
        """With a limit, asking for the index's own order makes the scan stop as soon as it has enough."""
        order = self._query.order
        if not self._limit or (order and not seek.ordering):
            return ""
        keys = seek.ordering or seek.rest
        settled = sum(key is not NAME_START for key in seek.ordering)
        terms = [*(key.spell(self.column(key.column)) for key in keys), *map(self.column, order[settled:])]
        return self._order_by(terms) + self._limit

    def _scan(self, bounds: Sequence[str], tests: Sequence[str], order: str = "") -> str:
        """IS TRUE keeps the tests from any index, and OFFSET keeps the outer statement from changing the scan."""
        tested = f" AND ({' AND '.join(tests)}) IS TRUE" if tests else ""
        return f"SELECT * FROM {self._table} AS r WHERE {' AND '.join(bounds)}{tested}{order} OFFSET 0"

    def _order_by(self, terms: Sequence[str]) -> str:
        direction = " DESC" if self._query.descending else ""
        return f" ORDER BY {', '.join(term + direction for term in terms)}" if terms else ""

    def _tests(self, where: Sequence[Condition]) -> list[str]:
        return [*map(self._test, where), *self._after()]

    def _after(self) -> Iterator[str]:
        query = self._query
        if query.after is not None:
            start = ", ".join(map(self.parameters.one, query.order, query.after))
            yield f"({', '.join(map(self.column, query.order))}) {'<' if query.descending else '>'} ({start})"

    def _test(self, condition: Condition) -> str:
        one, many = self.parameters.one, self.parameters.many
        match condition:
            case Compare(name, "contains", value):
                return f"position({one(name, value)} IN {self.column(name)}) > 0"
            case Compare(name, operator, value):
                return f"{self.column(name)} {operator} {one(name, value)}"
            case In(name, values):
                return f"{self.column(name)} = ANY({many(name, values)})"
            case RowIn(names, rows) if len(rows) == 1:
                return f"({', '.join(map(self.column, names))}) = ({', '.join(map(one, names, *rows))})"
            case RowIn((name,), rows):
                return self._test(In(name, [value for (value,) in rows]))
            case RowIn(names, rows):
                return f"({', '.join(map(self.column, names))}) IN (SELECT * FROM {self._unnested(names, rows)})"
            case HasToken(tokens):
                return f"{_TOKENS} && {many('tokens', tokens)}"
            case Touches(uuids):
                return f"({self._test(In('source', uuids))} OR {self._test(In('target', uuids))})"

    def _unnested(self, columns: Sequence[str], rows: Collection[Sequence[object]]) -> str:
        arrays = (self.parameters.many(name, [row[place] for row in rows]) for place, name in enumerate(columns))
        return f"unnest({', '.join(arrays)})"


def _normalized(condition: Condition) -> Condition:
    """Gives every equality as a `RowIn` with no row twice."""
    match condition:
        case Compare(column, "=", value):
            return RowIn((column,), [(value,)])
        case In(column, values):
            return RowIn((column,), [(value,) for value in dict.fromkeys(values)])
        case RowIn(columns, rows):
            return RowIn(columns, list(dict.fromkeys(rows)))
    return condition


def _without(where: Sequence[Condition], *taken: Condition) -> list[Condition]:
    return [condition for condition in where if not any(condition is one for one in taken)]
