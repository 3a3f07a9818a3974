"""Checks a batch's triples, and finds or creates the entities that they name."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import BadInput, EverwasError, ItemErrors, quoted
from memory.common.indexing import attributes_cost
from memory.common.names import fold
from memory.common.ontology import OntologyRules
from memory.common.triple import Triple, check_triple
from memory.common.values import stand_in_uuid
from memory.edit.identity import Identities
from memory.edit.timelines import TimelineKey
from memory.edit.vocabulary import Vocabulary
from memory.write.draft import Draft
from store.records import Episode, TextSpan


class ResolvedTriple(NamedTuple):
    # Its index in the batch.
    place: int
    triple: Triple
    source: str
    relation_key: str
    target: str
    # The relation as the group spells it.
    relation: str
    quote: TextSpan | None

    @property
    def timeline(self) -> TimelineKey:
        return self[2:4]

    @property
    def key(self) -> tuple[str, str, str]:
        return self[2:5]


async def resolve_triples(
    draft: Draft, triples: Sequence[Triple], episode: Episode | None, errors: ItemErrors
) -> list[ResolvedTriple]:
    """Gives the good triples, and adds the others to `errors`."""
    rules = OntologyRules(draft.group.ontology)
    valid: dict[int, Triple] = {}
    quotes: dict[int, TextSpan] = {}

    def check_all() -> None:
        for place, triple in enumerate(triples):
            try:
                if triple.quote is not None:
                    quotes[place] = _find_quote(episode, triple.quote, triple.quote_from)
                valid[place] = check_triple(rules.with_value_type(triple), draft.limits)
            except EverwasError as error:
                errors.add(place, error)

    await run_in_thread_if_large(sum(1 + attributes_cost(triple.attributes) for triple in triples), check_all)
    checked = valid.values()
    names = {triple.subject for triple in checked} | {triple.object for triple in checked if not triple.value_type}
    ids = {given for triple in checked for given in (triple.subject_id, triple.object_id) if given}
    labels = dict.fromkeys(label for triple in checked for label in (triple.subject_type, triple.object_type) if label)
    known = await Identities.load(draft, names, ids, extracted=bool(episode))
    vocabulary = await Vocabulary.load(draft, labels, dict.fromkeys(triple.relation for triple in checked))

    # Only an id can give a name a second entity, so with none each name need be resolved only once.
    ends: dict[str, str] = {}

    def end(name: str, given_id: str | None, label: str | None) -> str:
        if not (ids or label) and given_id is None and (uuid := ends.get(name)):
            return uuid
        entity = known.resolve(name, given_id)
        ends[name] = entity.uuid
        if label and label not in entity.labels:
            entity = draft.put(replace(entity, labels=vocabulary.labelled(entity, (label,))))
        if entity.extracted and not episode:
            draft.put(replace(entity, extracted=False))
        return entity.uuid

    def resolve_all() -> list[ResolvedTriple]:
        resolved = []
        for place, triple in valid.items():
            try:
                source, key = end(triple.subject, triple.subject_id, triple.subject_type), fold(triple.relation)
                if value := triple.value:
                    target = stand_in_uuid(source, key, value)
                else:
                    target = end(triple.object, triple.object_id, triple.object_type)
            except EverwasError as error:
                errors.add(place, error)
            else:
                relation = vocabulary.relations[key]
                resolved.append(ResolvedTriple(place, triple, source, key, target, relation, quotes.get(place)))
        return resolved

    return await run_in_thread_if_large(len(triples), resolve_all)


def _find_quote(episode: Episode | None, quote: str, not_before: int) -> TextSpan:
    if episode is None:
        raise BadInput("quote needs an episode's text. Send the triple in EpisodeInput.facts, or leave the quote out.")
    if not quote.strip() or (start := episode.content.find(quote, not_before)) < 0:
        raise BadInput(f"The quote {quoted(quote)} is not in the text. Copy its words exactly, or leave it out.")
    return start, start + len(quote)
