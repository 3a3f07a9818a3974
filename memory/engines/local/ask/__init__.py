"""Answers questions with no language model, by following a path through the graph or else by quoting episodes.

For "Where does Ana's boss work?", the stages are:

    follow_ups       rewrites a question that depends on earlier turns
    first_person     puts the speaker's name for "I" and "my"
    entity_linking   finds the mention "Ana", and the entity that it names
    value_linking    finds mentions of values, such as "peanuts"
    choose_topic     picks Ana as the topic, the entity that the path starts from
    parse_question   finds the question type (WHERE), the tense, and the content words "boss" and "work"
    beam_search      grows candidate paths from the topic, which `score_paths` scores against those words
    walk_path        finds the facts along the best one: Ana -reports_to-> ? -works_at-> ?
    filter_paths     keeps the results that meet the question's dates and other names
    rank_by_measure  keeps the oldest, cheapest or first, if the question has a superlative
    replies          writes the answer

`answering` runs them. If no path fits, it tries `whole_group`, `direct_answers`, the names as `rewording` respells
them, and then `excerpts`.
"""

from memory.engines.local.ask.answering import answer

__all__ = ["answer"]
