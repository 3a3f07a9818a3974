"""Word lists: function words, words that hedge a statement, and common words that are not names."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = words("a an the")
POSSESSIVES = words("my his her its their our your")
DETERMINERS = ARTICLES | POSSESSIVES | words("this that these those some any every each another no")
FIRST_PERSON = words("i me my")
PRONOUNS = FIRST_PERSON | words("he him his she her it its they them their we us our you your")
INDEFINITES = words("nothing anything something everything nobody anyone someone everyone none")
BE = words("be am is are was were been being")
HAVE = words("have has had having")
DO = words("do does did")
MODALS = words("will would shall should can could may might must cannot gonna wanna ought")
AUXILIARIES = BE | HAVE | DO | MODALS
PREPOSITIONS = words(
    """about above across after against along alongside among around as at before behind below beside between beyond
    by despite during following for from in inside into like near of off on onto out outside over per since through
    to toward towards under until up upon via with within without"""
)
PARTICLES = words("up down out off along away back")
RELATIVES = words("who which that whom whose")
QUESTION_WORDS = words("who what where when why how which whose")
# A new clause may start after one of these.
CONNECTIVES = words(
    "and but so because when while whereas after before since though although as where yet plus until cause"
)
FUNCTION_WORDS = (
    DETERMINERS | PRONOUNS | AUXILIARIES | PREPOSITIONS | RELATIVES | QUESTION_WORDS | CONNECTIVES
) | words("or nor not never if unless whether than either neither there here")
INTERJECTIONS = words(
    """yeah yes yep yup well oh ah ok okay hey hi hello btw fyi lol haha anyway anyways wow um hmm thanks
    congrats congratulations sorry update note ps omg nope aw aww bye woohoo yay ugh whoa oops tbh"""
)

# Adverbs that leave a statement true. The parser lifts them out of the sentence.
PAST_ADVERBS = words("formerly previously once")
ADVERBS = PAST_ADVERBS | words(
    """also still now currently presently nowadays just recently finally officially formally actually already both all
    directly originally eventually later then first initially subsequently briefly happily proudly mostly mainly
    primarily jointly wholly fully together again too always successfully quietly suddenly abruptly permanently
    remotely full-time part-time newly really definitely indeed however meanwhile sadly unfortunately fortunately
    luckily honestly personally anymore long promptly immediately afterwards afterward instead legally literally
    absolutely totally basically obviously even closely solely additionally"""
)
ADVERB_PHRASES = {
    ("no", "longer"): "no longer",
    ("any", "longer"): "anymore",
    ("ever", "since"): "since",
    ("any", "more"): "anymore",
    ("these", "days"): "now",
    ("right", "now"): "now",
    ("at", "present"): "currently",
    ("as", "well"): "also",
    ("full", "time"): "full-time",
    ("part", "time"): "part-time",
    ("in", "fact"): "actually",
    ("of", "course"): "actually",
}

LIKING = words("like love enjoy prefer adore")
LOATHING = words("hate dislike despise detest loathe")
# The object of one of these may be an activity: "loves hiking", "hates to cook".
ATTITUDES = LIKING | LOATHING

# What follows one of these is stated as true: "confirmed that ...".
FACTIVES = words(
    "announced announces announce confirmed confirms know knows remember note forget learned learnt share news fact"
)
# Nothing in a sentence with one of these is asserted.
SUPPOSITIONS = words(
    """if unless whether suppose supposing imagine imagined assuming assume hypothetically pretend pretended pretends
    pretending dreamt dreamed dream kidding joking jk fictional untrue false falsely wrongly incorrectly mistakenly
    myth respectively"""
)
# The rest of the sentence is somebody's word or guess.
HEARSAY = words(
    """say says said saying tell tells told hear hears heard think thinks thought believe believes believed claim claims
    claimed rumour rumours rumoured rumor rumors rumored reportedly allegedly supposedly apparently alleged alleges
    according maybe perhaps possibly probably presumably likely unlikely guess reckon reckons suspect suspects doubt
    doubts deny denies denied wonder wonders wondering ask asks asked seems seem suggest suggests suggested insists
    insisted unconfirmed unclear unsure speculation bet lied iirc afaik assumed assumes"""
)
# The rest of the clause has not happened.
INTENTIONS = words(
    """want wants wanted wish wishes wished hope hopes hoped hoping hopefully plan plans planned planning intend intends
    expect expects expected considering considered thinking try tries tried trying refused declined failed ideally
    someday todo either neither nor nobody"""
)

# Written with a capital, and yet not names.
NOT_NAMES = words(
    """phd ph.d mba ma msc ba bsc q1 q2 q3 q4 christmas easter thanksgiving halloween arabic
    joins leaves quits acquires buys hires appoints"""
)
# The dictionary has many names too, such as Atlas and Slack, and does not say which of its words are the everyday ones.
_EVERYDAY = words(
    """everybody somebody anybody one two three four sure right five six seven eight nine ten many most much more few
    several other others such half only early late last next second third today tomorrow yesterday tonight morning
    evening please thank dear good great nice cool best regards cheers welcome big small new old long-time fun kind sort
    look check call email help wait stop start people staff team teams management leadership family friends folks guys
    kids children parents men women man woman boy girl baby person customer customers client clients user users
    employees workers students police government work life time day days week month year years home house office school
    college class business company money job price prices cost costs revenue profit sales stock shares market budget
    traffic data code server service system software hardware product project plan status summary subject title topic
    agenda action item items issue bug fix meeting event party lunch dinner breakfast coffee food water weather rain
    snow music art nature power control research design engineering marketing finance operations legal support security
    quality growth strategy technology communications talent things stuff part rest question answer reason result
    problem idea story reminder background context correction source sources reports word production ownership
    headquarters mom mum dad north south east west northern southern eastern western central downtown former ex god
    internet hr it qa pr ai ml ui ux tv pm am asap eod eta ooo wfh tbd todo faq api url pdf usd eur gbp utc id re fw fwd
    cc meet see get go come take make keep find give put use try add ask read write run stay feel need talk let glad
    happy sad easy hard bad wrong true pretty awesome"""
)
# At the start of a sentence, a capital on one of these is no sign of a name.
COMMON = (
    FUNCTION_WORDS | INDEFINITES | INTERJECTIONS | ADVERBS | ATTITUDES | FACTIVES | SUPPOSITIONS | HEARSAY | INTENTIONS
) | _EVERYDAY
