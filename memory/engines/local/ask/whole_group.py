"""Answers a question that names no entity: "How many engineers are there?", "Which plan is cheapest?"."""

from collections.abc import Collection, Sequence

from memory.common.attributes import Operator
from memory.common.terms import stem
from memory.engines.local.ask.filter_paths import is_called
from memory.engines.local.ask.parse_question import Asks, question_type
from memory.engines.local.ask.question_words import (
    CATEGORY_OF_NOUN,
    FRAMING,
    STOP_WORDS,
    is_agent_noun,
    root_of,
)
from memory.engines.local.ask.rank_by_measure import measures
from memory.engines.local.ask.relation_words import cues_of, everyday_meaning, is_classifying
from memory.engines.local.ask.replies import MOST_ENTITIES, fact_sentences, join_names
from memory.engines.local.ask.superlatives import Superlative, extremes, magnitude, read_superlative
from memory.engines.local.ask.timing import question_now, read_timing, time_asked
from memory.engines.local.ask.word_match import names_a_relation
from memory.english.lexicon import singular
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.tools.arguments import MOST_GATHERED
from memory.loops.tools.querying import Query, Test
from store.records import AnyFact

# The facts that put each entity in the answer, by its uuid.
_Members = dict[str, list[AnyFact]]


async def answer_about_group(run: AskRun, keys: Sequence[str], relations: Collection[str]) -> Conclusion | None:
    timing, superlative, asks = (
        read_timing(keys, question_now(run)),
        read_superlative(keys, relations),
        question_type(keys),
    )
    skipped = {*timing.positions, *(superlative.positions if superlative else ())}
    words = {
        at: key
        for at, key in enumerate(keys)
        if key[0].isalnum() and key not in STOP_WORDS | FRAMING and at not in skipped
    }
    if (
        superlative
        and superlative.measure == "date"
        and names_a_relation(words.get(superlative.positions.stop, ""), relations)
    ):
        superlative = superlative._replace(measure=words.pop(superlative.positions.stop))
    kind, time = list(words.values()), time_asked(run, timing)
    is_one_phrase = bool(kind) and max(words) - min(words) == len(kind) - 1 < 3
    if asks not in (Asks.WHO, Asks.WHAT, Asks.HOW_MANY) or not (is_one_phrase or (superlative and not kind)):
        return None
    members, more = await _of_kind(run, kind, relations, time) if kind else ({}, False)
    if superlative:
        members, more = {} if more else await _extreme(run, superlative, kind, members, time), False
    # "What is a contractor?" asks for no list.
    if not members or (asks is Asks.WHAT and not superlative and kind[-1] == singular(kind[-1]) != "people"):
        return None
    entities = sorted(run.evidence.entities.among(members), key=lambda entity: entity.name)
    facts = [fact for entity in entities[:MOST_ENTITIES] for fact in members[entity.uuid]]
    count = f"{'At least ' * more}{len(entities):,}: " if asks is Asks.HOW_MANY else ""
    text = f"{count}{join_names([entity.name for entity in entities], more)}. {fact_sentences(run, facts)}"
    return Conclusion(
        text.strip(),
        entities=[entity.uuid for entity in entities[:MOST_ENTITIES]],
        facts=[fact.fact_uuid for fact in facts],
    )


async def _of_kind(run: AskRun, kind: Sequence[str], relations: Collection[str], time: str) -> tuple[_Members, bool]:
    """Finds entities by label, by a fact such as `has_role` or `is_vegetarian`, and by the role of a job."""
    head, roots = singular(kind[-1]).replace("people", "person"), list(map(root_of, kind))
    labels = {joint.join((*kind[:-1], noun)) for joint in ("", " ", "_") for noun in (head, kind[-1])}
    queries = [Query(labels=tuple(sorted(labels)), limit=MOST_GATHERED)]
    flags = [key for key in relations if [cue.root for cue in cues_of(key)] == roots]
    if saying := (*flags, *filter(is_classifying, relations))[:100]:
        queries.append(Query(of="facts", relations=saying, time=time, limit=MOST_GATHERED))
    if jobs := tuple(key for key in relations if (meaning := everyday_meaning(key)) and meaning[0].name == "works_at"):
        titled = (Test("role", Operator.EXISTS),)
        queries.append(Query(of="facts", relations=jobs, attributes=titled, time=time, limit=MOST_GATHERED))
    results = [await run.call(query) for query in queries]
    members: _Members = {entity.uuid: [] for entity in results[0].entities}
    for fact in (fact for result in results for fact in result.facts):
        said = str(fact.attributes["role"]) if fact.name_key in jobs else _object_name(run, fact)
        if (fact.value and fact.value.boolean) if fact.name_key in flags else is_called(said, kind):
            members.setdefault(fact.source, []).append(fact)
    return members, any(result.is_partial for result in results)


async def _extreme(
    run: AskRun, superlative: Superlative, kind: Sequence[str], members: _Members, time: str
) -> _Members:
    for relation, highest in [one for group_id in run.groups for one in await measures(run, group_id, superlative)]:
        query = Query(
            of="facts", relations=(relation.name,), time=time, measure="value", descending=highest, limit=MOST_GATHERED
        )
        found = await run.call(query)
        # Where nothing says which are of the kind, the kind is taken for that of all who have the measure.
        category = CATEGORY_OF_NOUN.get(stem(kind[0]), relation.source.category) if kind else relation.source.category
        is_all = not kind or (len(kind) == 1 and category & relation.source.category and not is_agent_noun(kind[0]))
        facts = [fact for fact in found.facts if fact.source in members or (is_all and not members)]
        # The tool sorts only values, so the best of other objects may be past its limit.
        if facts and not (
            found.is_partial and not (relation.has_values and facts[0].value and facts[0].value.type != "TEXT")
        ):
            return {
                fact.source: [fact]
                for fact in extremes(facts, highest, lambda fact: magnitude(_object_name(run, fact)))
            }
    return {}


def _object_name(run: AskRun, fact: AnyFact) -> str:
    target = run.evidence.entities.find(fact.target)
    return fact.value.text if fact.value else target.name if target else ""
