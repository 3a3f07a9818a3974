"""The words that mark a clause as part of the conversation, and as nothing to remember."""

from memory.english.lexicon import Form, Part, comparative, has_form, inflect, parts, verbs
from memory.english.words import FACTIVES, HEARSAY, INTENTIONS, words

# Verbs of saying, thinking and seeming, and those that need more than an object to mean anything.
CONVERSATIONAL_VERBS = (HEARSAY | INTENTIONS | FACTIVES) - {"learned", "learnt", "share"} | words(
    """agree disagree apologize apologise appreciate thank promise admit understand mean see feel need mind care wait
    worry realize realise notice sound look appear remain be become get let put set keep turn call consider find
    happen tend end come give"""
)
MEANINGFUL_PAIRS = {("believe", "in"), ("get", "along"), ("care", "for"), ("end", "up"), ("give", "up")}
WISHES = words("want hope")
# In the progressive, other verbs tell of this very moment: "I am watching TV".
PURSUITS = words("learn study train practise practice teach read write build use live work major")
POLITE_ADJECTIVES = words("sorry sure glad happy ready curious aware okay fine")
# "I have a question" and "I had a good day" tell nothing that lasts.
VAGUE_NOUNS = words(
    """thing stuff lot bit one other way kind part rest same idea clue question answer point problem issue doubt
    feeling thought choice chance luck fun blast time moment minute second hour day morning afternoon evening night
    week weekend while meeting call chat conversation message reply help advice favor favour look try break nap
    mistake trouble matter sense deal today tonight"""
)
# Participles that name a standing, and no mood.
_STANDINGS = words("married divorced widowed engaged separated retired adopted unemployed self-employed disabled")
_MOODS = words("ok alright afraid asleep awake")


def is_lasting_trait(word: str) -> bool:
    """Whether "I am WORD" puts the speaker in a class, like "Catholic", and gives no mood, like "fine" or "curious".

    Moods come in degrees and manners, so their adjectives have a comparative or an adverb in "-ly".
    """
    if word.endswith(("ed", "ing")) or has_form(word, Form.PARTICIPLE):
        return word in _STANDINGS
    manners = f"{word}ly", f"{word}ally", f"{word[:-1]}ily", f"{word[:-1]}y" if word.endswith("ble") else word
    is_mood = comparative(word) or any(Part.ADV in parts(manner) for manner in (word, *manners))
    return word.replace("-", "").isalpha() and not is_mood and word not in _MOODS and parts(word) is not Part.VERB


def is_state_of_a_thing(word: str) -> bool:
    """True of a participle such as "blocked". One that has a twin adjective, as "bored" has "boring", is a mood."""
    done = [verb for verb, form in verbs(word).items() if Form.PARTICIPLE in form and verb != word]
    return bool(done) and Part.ADJ not in parts(inflect(done[0], Form.GERUND))
