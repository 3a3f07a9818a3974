"""Extracts facts from an episode by rules, with no language model.

For "Ana joined Acme in 2015 and left in 2019.", the stages are:

    parse_episode      sends JSON and triples to `structured`, and text to `passages`
    passages           finds who speaks, and sets aside what is only shown; `prose` reads the rest
    mentions           resolves "Ana" and "Acme" to referents, which are known entities or new ones
    grammar            matches the wordings "join" and "leave" from `relation_phrases`, and makes two statements
    merge_statements   merges them into one: Ana works_at Acme, from 2015 to 2019
    sought_facts       finds the facts that "I quit my job" and "I meant Oslo" are about
    reconcile          compares that with the stored facts, to decide what to add and what to end
    triples            words the fact: "Ana works at Acme"

`extract` runs them. Only it, `known_facts` and `used_relations` touch the store.
"""

from memory.engines.local.ingest.extract import extract

__all__ = ["extract"]
