"""Judges whether "moved to Quillo" is about a home, when the name itself does not say what Quillo is."""

import regex

from memory.engines.local.ingest.grammar.modifiers import Move
from memory.engines.local.ingest.grammar.sentence import NAME, Sentence
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent
from memory.english.lexicon import Form, Part, has_form, parts, singular
from memory.english.words import CONNECTIVES, words

# What people move house for, or with.
_OF_LIFE = words(
    """job work career love study school college university degree family kid child parent wife husband partner
    girlfriend boyfriend house home flat apartment rent town city village coast weather life live retire retirement
    near closer join attend start teach pursue become take play raise escape year month summer winter good while"""
)
_OF_COMPUTING = words(
    """app software tool platform server database hosting cloud code codebase repo deploy ticket email mail note
    account subscription plan version backend frontend stack browser editor laptop workflow billing payment chat"""
)
_PRODUCTS = words(
    """airtable android angular ansible asana aws azure bitbucket chrome cloudflare confluence datadog debian discord
    django docker dropbox emacs evernote excel fastmail fedora figma firebase firefox gcp github gitlab gmail grafana
    heroku jenkins jira kafka kotlin kubernetes linear linux mac mastodon neovim netlify notion obsidian outlook
    postgres python react redis rust safari sentry signal slack snowflake substack supabase svelte teams telegram
    terraform todoist trello typescript ubuntu vercel vim vue windows wordpress xero zendesk zoom zulip"""
)
_PRODUCT_NAME = regex.compile(r"\d|\p{L}\.\p{Ll}|[+#]|(?<!\bMa?c|\b[DL][aeu])(?<=\p{Ll})\p{Lu}")
_MOST_ITEMS = 14


def judge_move(sentence: Sentence, start: int, name: int, is_own: bool) -> Move:
    """Judges the predicate from `start`, whose first name is at `name`. With `is_own`, the speaker is who moved."""
    if not any(key in ("move", "moves", "moved", "moving") for key in sentence.keys[start:name]):
        return Move.HOME
    link = sentence.key(name + 1)
    is_pair = link in ("from", "to", ",") and sentence.key(name + 2) == NAME
    names = [item.referent for item in sentence.items[name : name + 1 + 2 * is_pair] if item.referent]
    if any(referent.seems(Kind.PLACE) for referent in names):
        return Move.HOME
    if any(map(_is_no_place, names[: 1 if link == "," else 2])):
        return Move.OTHER
    after = name + 1 + 2 * is_pair
    rest = [singular(key) for key in sentence.keys[after : after + _MOST_ITEMS]]
    own = rest[: next((at for at, key in enumerate(rest) if key in CONNECTIVES), None)]
    has_purpose = own[:1] in (["for"], ["to"]) or (own[:1] == ["as"] and own[1:2] in (["our"], ["my"]))
    if is_own and not _OF_COMPUTING.isdisjoint(rest):
        return Move.OTHER
    if not _OF_LIFE.isdisjoint(own):
        return Move.HOME
    if has_purpose:
        return Move.OTHER
    # Teams move between tools, and those are often named by an ordinary word.
    is_we = "we" in sentence.keys[max(start - 1, 0) : start]
    if is_we and is_pair and link != ",":
        return Move.OTHER
    if any(map(_may_be_a_label, names)):
        return Move.DOUBTFUL
    is_a_word = any(parts(referent.name.lower()) not in (Part(0), Part.NOUN) for referent in names)
    return Move.DOUBTFUL if is_own and (is_we or is_a_word or (is_pair and link != ",")) else Move.HOME


def _is_no_place(referent: Referent) -> bool:
    is_product = not _PRODUCTS.isdisjoint(referent.name.lower().split()[:2]) or _PRODUCT_NAME.search(referent.name)
    return bool(is_product) or not referent.likely & (Kind.PLACE | Kind.PERSON)


def _may_be_a_label(referent: Referent) -> bool:
    """True of "Payments", "Done" and "Terminal B", but also of a town such as Sparks."""
    *others, last = referent.name.lower().split()
    return len(last) == 1 or (not others and (singular(last) != last or has_form(last, Form.PARTICIPLE)))
