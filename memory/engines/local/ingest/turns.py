"""Finds who speaks each turn of a chat, a log, a transcript or a mail."""

from collections import Counter
from typing import NamedTuple

import regex

from memory.common.names import fold
from memory.engines.local.ingest.frames import FIRST_PERSON, MAIL_HEADER, TEXTS, Voice, voice_after
from memory.engines.local.ingest.lexicon.nouns import FEMALE_NOUNS, MALE_NOUNS, is_role
from memory.english.given_names import GIVEN_NAMES
from memory.english.lexicon import parts, singular
from memory.english.words import COMMON, words

_SELF = words("user me you human")
_MACHINES = words("assistant ai bot chatbot system model tool chatgpt gpt gemini copilot llm") | {"ai assistant"}
_PARTIES = words("customer client support guest host caller") | FEMALE_NOUNS | MALE_NOUNS
_ABSTRACT = ("tion", "ment", "ness", "ity", "ing", "ory", "ence", "ance")

_TIME = r"\d\d?[:.]\d\d(?::\d\d)?+(?:[.,]\d{1,6})?+(?:\s?[AaPp]\.?[Mm]\b\.?|Z|[+-]\d\d:?\d\d)?+"
_DAY = r"(?:\d\d?\ )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\p{Ll}{0,6}(?:\ \d\d?(?:st|nd|rd|th)?)?"
_DATE = rf"(?:\d{{1,4}}[/.-]\d\d?[/.-]\d{{1,4}}|{_DAY}(?:,?\ \d{{4}}|(?=,?\ (?:at\ )?{_TIME}))|[Tt]oday|[Yy]esterday)"
_STAMP = rf"[\[(]?+(?:(?P<date>{_DATE})(?:(?:,?\ (?:at\ )?|T){_TIME})?|{_TIME}(?:,\ (?P<date>{_DATE}))?)[\])]?+"
_NAME = r"(?P<name>\p{L}[\w.'’-]{0,40}+(?:\ (?:\p{Ll}{2,3}\ ){0,2}[\p{Lu}\d][\w.'’-]{0,40}+(?!:\d|/)){0,3}+)"
_ASIDE = r"(?:\ ?(?:\([^)\n]{1,40}\)|\[[^\]\n]{1,40}\]|<[^>\n]{1,80}>|\#\d{4}))?"
_COLON = r"[*_]{0,2}+(?::(?!//|\d)|：)[*_]{0,2}+"
_LINE_END = r"[ \t\r]{0,8}+$"
_ROLE = rf"(?P<name>(?i:{'|'.join(name.replace(' ', '[ ]') for name in sorted(_SELF | _MACHINES, reverse=True))}))"
_LABEL = regex.compile(
    rf"""^[ \t\u200e\ufeff]{{0,8}}+(?:
    # WhatsApp, Zoom and logs: "14/03/2024, 10:03 - Ana: ". After a time, even a phone number is a sender.
      (?P<marked>{_STAMP})[ \t|–—-]{{1,8}}+(?:From\ {{1,2}}(?P<name>[^:\n]{{1,60}}?)\ {{1,2}}[Tt]o\ [^:\n]{{1,40}}:
        | [~*_\u202f\ ]{{0,3}}+{_NAME}{_ASIDE}[^\w\n:]{{0,8}}?{_COLON} | (?:[^\s:]{{1,20}}+\ ?){{1,4}}+:\ )
    # IRC and WebVTT: "<ana> ", "<v Ana>".
    | (?:{_STAMP}\ )?(?P<marked><)(?:v\ {_NAME}>|[@+\ ]?+{_NAME}>\ )
    | {_NAME}(?P<listed>>)[ ]
    # Slack, Discord, Teams and meeting notes: a line of a name and a time.
    | [*_]{{0,2}}+{_NAME}[*_]{{0,2}}+{_ASIDE}(?:[ \t,|·•–—-]{{1,8}}+|\r?\n\ {{0,4}})
        (?P<marked>{_STAMP})(?:{_LINE_END}|{_COLON})
    | (?P<marked>{_STAMP})\ {_NAME}{_LINE_END}
    # A chat with a model: "### Assistant", "You said:", "<|im_start|>user".
    | (?P<marked>\#{{1,4}}\ |\*\*|<\|im_start\|>){_ROLE}[*:]{{0,3}}{_LINE_END} | (?P<marked><\|?){_ROLE}\|?>
    | {_ROLE}(?P<marked>\ said:){_LINE_END}
    | (?P<listed>\[){_NAME}\]:?+(?!\()
    | (?:\[[^\]\n]{{1,40}}\]\ ?|>>\ |(?P<listed>[-*•]\ ))?[*_@]{{0,2}}+{_NAME}[*_]{{0,2}}+{_ASIDE}{_COLON})""",
    regex.VERBOSE | regex.MULTILINE,
)
_GREETING = regex.compile(rf"\s*+(?i:hi|hello|hey|dear) {_NAME}[,!]?[ \r]*+\n")
_MAIL = regex.compile(rf"\s*+(?:{MAIL_HEADER}|(?:(?:Subject|Date|To):.*+\n){{1,3}}From: (.{{1,200}}))")


class Turn(NamedTuple):
    # None if "I" is nobody to keep facts about.
    speaker: str | None
    start: int
    end: int
    # The folded name that marks it, if one does, and the date that stands with that.
    label: str | None = None
    date: str | None = None

    @property
    def is_machine(self) -> bool:
        return self.label in _MACHINES

    @property
    def is_role(self) -> bool:
        return self.is_machine or self.label in _SELF


def find_turns(text: str, speaker: str | None, is_chat: bool) -> list[Turn]:
    """Gives the turns. Each runs from a line that marks who speaks to the next, and the first may have no mark."""
    # The episode's speaker may be just whatever came before its first colon, as in "Big news: ...".
    from_text = speaker is not None and text.lstrip().removeprefix(speaker).lstrip(" ").startswith((":", "："))
    own = None if from_text or fold(speaker or "") in _MACHINES else speaker
    turns = [Turn(own, 0, len(text), "assistant" if speaker and not from_text and not own else None)]
    if own and (greeted := _GREETING.match(text)) and fold(greeted["name"]) in (fold(own), *fold(own).split()[:1]):
        turns = [Turn(None, 0, len(text))]  # It is a letter to the speaker.
    if mail := _MAIL.match(text):
        start, end = mail.span(mail.lastindex or 0)
        sender = regex.match(rf'"?{_NAME}"?(?: ?<|\s*+$)', text[start:end])
        turns = [Turn(None, 0, start), Turn(sender["name"] if sender else None, end, len(text))]
    labels = list(_LABEL.finditer(text, mail.end() if mail else 0))
    counts = Counter(label["name"] for label in labels)
    for label, end in zip(labels, [*(label.start() for label in labels[1:]), len(text)], strict=False):
        name, key = label["name"], fold(label["name"] or "")
        if key not in _SELF | _MACHINES and label["marked"] == "<" and f"</{name}>" in text[label.end() : end]:
            continue  # It is an HTML tag.
        if key in _SELF or (own and key == fold(own).split()[0]):
            name = own or name
        elif key in _MACHINES or len(key) < 2:
            name = None
        elif not label["marked"] or key in COMMON:
            is_sure = is_chat and not label["listed"] and (counts[name] > 1 or not parts(key))
            if not _may_speak(key) or not (is_sure or FIRST_PERSON.search(text, label.end(), end)):
                continue
        turns[-1] = turns[-1]._replace(end=label.start())
        turns.append(Turn(name, label.end(), len(text), key, label["date"]))
    return turns


def _may_speak(label: str) -> bool:
    """False of a heading, such as "Note", "Allergies" or "Quick Update", and of a frame, such as "Translate"."""
    found = label.split()
    if found[0] in GIVEN_NAMES or found[-1] in _PARTIES or is_role(found[-1]):
        return True
    if voice_after(label) is Voice.SHOWN or TEXTS.search(label):
        return False
    is_ordinary = all(word in COMMON or parts(word) for word in found)
    return not (
        is_ordinary and any(word in COMMON or word.endswith(_ABSTRACT) or singular(word) != word for word in found)
    )
