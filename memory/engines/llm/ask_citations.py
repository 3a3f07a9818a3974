"""Turns the model's last reply into a conclusion, with what it cited or else with what bears it out."""

from collections.abc import Sequence

from memory.common.errors import ModelUnavailable
from memory.common.mentions import names_in, occurs
from memory.common.names import fold
from memory.common.terms import STOP_TERMS, terms
from memory.engines.llm.stream_steps import NO_EVIDENCE
from memory.engines.llm.tool_loop import FinalReply
from memory.loops.ask_run import AskRun, Conclusion, Outcome


def conclusion_of(run: AskRun, reply: FinalReply) -> Conclusion:
    evidence = run.evidence
    facts, episodes = evidence.facts.among(reply.cited), evidence.episodes.among(reply.cited)
    if NO_EVIDENCE in reply.cited and not facts and not episodes:
        return Conclusion(reply.text or "The memory holds nothing that answers this.", Outcome.NO_EVIDENCE)
    if not reply.text:
        raise ModelUnavailable("The model ended its turn without an answer. Ask again.")
    entities = [entity.uuid for entity in evidence.entities.among(reply.cited)]
    if facts or episodes:
        return Conclusion(reply.text, Outcome.ANSWERED, entities, reply.cited, reply.cited)
    return _uncited(run, reply.text, entities)


def _uncited(run: AskRun, text: str, entities: Sequence[str]) -> Conclusion:
    """Cites for an answer that cited nothing valid: the shown facts that join what it names to what was asked."""
    shown = run.evidence.entities.records
    asked, answered = (
        [uuid for uuid, entity in shown.items() if names_in(folded, entity)]
        for folded in (fold(run.question.text), fold(text))
    )
    asked += (speaker.uuid for speaker in run.speakers)
    earlier = fold(" ".join(run.question.history[-1])) if run.question.history else ""
    named = {*asked, *answered, *entities, *(uuid for uuid, entity in shown.items() if names_in(earlier, entity))}
    both = fold(f"{run.question.text} {text}")
    facts = [
        uuid
        for uuid, fact in run.evidence.facts.records.items()
        if fact.holds and named.issuperset(fact.entity_ends)
        if (occurs(fold(fact.value.written), both) if fact.value else {*fact.entity_ends} & {*answered, *entities})
    ]
    episodes = [] if facts else _episodes_saying(run, text)
    entities = entities or [uuid for uuid in answered if uuid not in asked]
    # The first search always shows something, so having been shown records proves nothing.
    is_borne_out = facts or episodes or entities or run.evidence.has_figures or _repeats_an_entity(run, text, asked)
    return Conclusion(text, Outcome.ANSWERED if is_borne_out else Outcome.NO_EVIDENCE, entities, facts, episodes)


def _episodes_saying(run: AskRun, answer: str) -> list[str]:
    evidence = run.evidence
    return [
        uuid
        for uuid, episode in evidence.episodes.records.items()
        if _says(run, " ".join(episode.content[start:end] for start, end in evidence.passages[uuid]), answer)
    ][:1]


def _repeats_an_entity(run: AskRun, answer: str, uuids: Sequence[str]) -> bool:
    entities = () if run.looks_back else run.evidence.entities.among(uuids)
    return any(_says(run, f"{run.evidence.summary(entity)} {entity.attributes}", answer) for entity in entities)


def _says(run: AskRun, source: str, answer: str) -> bool:
    """Tells whether the source has most of the words that the answer adds to the question."""
    added = set(terms(answer)) - set(terms(run.question.text)) - STOP_TERMS
    return 2 * len(added.intersection(terms(source))) > len(added)
