"""Checks each triple by itself, and settles how its names are spelled."""

from msgspec.structs import replace

from memory.core import Memory
from memory.errors import EverwasError
from memory.files.rows import Contents
from memory.limits import Limits
from memory.names import fold
from memory.ontology import Rules
from memory.triple import Triple, checked
from store.records import Entity


class _Spellings(dict[str, str]):
    """The file's first spelling of each name, which is the one to show although rows are stored in another order."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __missing__(self, name: str) -> str:
        self[name] = first = self._first.setdefault(fold(name), name)
        return first


def check_triples(contents: Contents, limits: Limits, rules: Rules) -> None:
    names, relations, labels = _Spellings(), _Spellings(), _Spellings()
    errors: dict[int, EverwasError] = {}
    for index, row in enumerate(contents.triples):
        try:
            triple = checked(row.value, limits)
            if rules.strict:
                _check_labels(triple, rules)
        except EverwasError as error:
            errors[index] = error.with_traceback(None)
            continue
        # Namesakes with ids of their own keep their own spellings.
        row.value = replace(
            triple,
            subject=triple.subject if triple.subject_id else names[triple.subject],
            relation=relations[triple.relation],
            object=triple.object if triple.object_id else names[triple.object],
            subject_type=triple.subject_type and labels[triple.subject_type],
            object_type=triple.object_type and labels[triple.object_type],
        )
    contents.triples = contents.keep(contents.triples, errors)


async def pack_vectors(contents: Contents, memory: Memory) -> None:
    embedded = {index: row for index, row in enumerate(contents.triples) if row.embedding is not None}
    if not embedded:
        return
    pack = await memory.embeddings.packer()
    errors: dict[int, EverwasError] = {}
    for index, row in embedded.items():
        try:
            row.value, row.embedding = replace(row.value, vector=pack(row.embedding or [])), None
        except EverwasError as error:
            errors[index] = error
    contents.triples = contents.keep(contents.triples, errors)


def _check_labels(triple: Triple, rules: Rules) -> None:
    """Once on the entity, an undeclared label would be blamed on every row that names it."""
    for label in (triple.subject_type, triple.object_type):
        if label and fold(label) not in rules.entity_types:
            rules.check_entity(Entity(uuid="", group_id="", created_at=0, name="", name_key="", labels=(label,)))
