"""The parts of proper names, and what they hint at. A name need not be here to be read."""

from itertools import product

from memory.engines.local.ingest.lexicon.relations import Kind
from memory.english.words import words

HONORIFICS = words(
    "mr mrs ms mx miss dr prof professor sir dame lord rev fr sen senator gov capt lt col sgt aunt uncle"
)
PARTICLES = words("van von der den de del della di da das dos du la le bin ibn al el ten ter zu y af")
LEGAL_FORMS = words("inc ltd llc llp plc gmbh ag sa s.a bv b.v nv ab oy co corp pty limited incorporated")
# These take "of" or "for" into the name: "Bank of Tarn".
TAKES_OF = words(
    """university college school institute academy bank museum ministry department bureau office board council society
    association federation union church centre center republic kingdom states isle bay gulf city friends league
    hospital gallery library court chamber house port"""
)

NAME_KINDS = {
    word: kind
    for kind, parts in {
        Kind.COMPANY: " ".join(LEGAL_FORMS)
        + """company corporation group holdings partners associates systems labs lab laboratories technologies tech
            software solutions services industries enterprises ventures capital bank insurance consulting analytics
            robotics logistics freight shipping energy media press publishing studio studios games foods motors air
            airlines airways health healthcare hospital clinic pharma pharmaceuticals bio biotech therapeutics
            foundation agency ministry bureau museum library gallery hotel café cafe bakery books brewing brewery
            steel electric electronics networks digital global international financial legal law works trust fund
            security communications telecom entertainment records pictures times news dynamics instruments ai data
            manufacturing construction engineering design rail marine mining restaurant bistro institute centre
            center cloud medical mutual investments aerospace architects sons toys tools hardware paper glass dairy
            farms furniture apparel supply supplies packaging plastics chemicals materials optics semiconductor
            computing transport haulage cargo lines power solar oil gas realty properties advisors advisory
            accounting marketing research retail stores market coffee kitchen fitness dental care sciences devices
            products brands interactive theatre theater authority""",
        Kind.TEAM: """team club society association choir orchestra band party union committee council guild league
            federation squad fc united rovers division department board collective ensemble quartet alliance""",
        Kind.SCHOOL: "university college school academy polytechnic conservatory université universidad universität",
        Kind.PLACE: """street road avenue lane city county island islands valley beach bay heights springs province
        airport district region township municipality parish river mountain mountains ocean peninsula""",
        Kind.THING: "project",
    }.items()
    for word in parts.split()
}

_CITIES = """abu_dhabi accra adelaide amman amsterdam ankara antwerp athens atlanta auckland baltimore bangalore bangkok
    barcelona basel beijing beirut belfast belgrade bengaluru bergen berlin bern bilbao birmingham bogotá
    bologna bordeaux boston brighton brisbane bristol brooklyn brussels bucharest budapest buenos_aires cairo
    calgary cape_town cardiff chennai chicago cologne copenhagen cork dakar dallas delhi denver detroit dhaka
    doha dubai dublin edinburgh frankfurt geneva ghent glasgow gothenburg hamburg hanoi helsinki hong_kong
    houston hyderabad istanbul jakarta jerusalem johannesburg karachi kraków krakow kuala_lumpur kyiv kyoto
    lagos lahore las_vegas leeds leipzig lima lisbon liverpool ljubljana london los_angeles la lyon madrid malmö
    manchester manhattan manila marseille melbourne miami milan minneapolis montreal montréal moscow mumbai
    munich nairobi naples nashville new_delhi new_orleans nyc oakland osaka oslo ottawa paris perth philadelphia
    phoenix pittsburgh portland porto prague pune reykjavik riga rio_de_janeiro rome rotterdam san_diego
    san_francisco sf san_jose santiago são_paulo seattle seoul seville shanghai sheffield shenzhen stockholm
    stuttgart sydney taipei tallinn tehran tel_aviv tokyo toronto toulouse turin utrecht valencia vancouver
    venice vienna vilnius warsaw wellington zagreb zurich zürich"""
_STATES = """alabama alaska alberta arizona arkansas bavaria british_columbia california catalonia colorado connecticut
    cornwall delaware england florida hawaii idaho illinois indiana iowa kansas kentucky louisiana maine
    manitoba maryland massachusetts michigan minnesota mississippi missouri montana nebraska nevada
    new_hampshire new_jersey new_mexico new_south_wales new_york north_carolina north_dakota nova_scotia ohio
    oklahoma ontario oregon pennsylvania quebec queensland rhode_island saskatchewan scotland south_carolina
    south_dakota tennessee texas tuscany utah vermont wales washington west_virginia wisconsin wyoming yorkshire"""
_COUNTRIES = """afghanistan albania algeria america angola argentina armenia australia austria azerbaijan bangladesh
    belarus belgium benin bolivia bosnia brazil britain bulgaria cambodia cameroon canada chile china colombia
    costa_rica croatia cuba cyprus czechia denmark ecuador egypt estonia ethiopia finland france germany ghana
    greece guatemala honduras hungary iceland india indonesia iran iraq ireland israel italy jamaica japan
    kazakhstan kenya korea latvia lebanon libya lithuania luxembourg malaysia malta mexico mongolia morocco
    myanmar nepal netherlands new_zealand nicaragua nigeria norway pakistan panama paraguay peru philippines
    poland portugal qatar romania russia rwanda saudi_arabia senegal serbia singapore slovakia slovenia somalia
    south_africa south_korea spain sri_lanka sudan sweden switzerland syria taiwan tanzania thailand tunisia
    turkey u.k u.s uae uganda uk ukraine united_kingdom united_states uruguay us usa venezuela vietnam yemen
    zambia zimbabwe"""
_CONTINENTS = "africa asia europe antarctica north_america south_america"
_PLACE_RANKS = {
    name.replace("_", " "): rank
    for rank, names in enumerate((_CITIES, _STATES, _COUNTRIES, _CONTINENTS), 1)
    for name in names.split()
}
DIRECTIONS = frozenset(
    f"{point}{ending}"
    for point in map("".join, product(("", "north", "south", "north-", "south-"), ("", "east", "west")))
    for ending in ("", "ern")
    if point
) | {"central"}
# Most are a country's name with one of a few endings, so the set also has spellings that nobody writes.
_DEMONYMS = (
    words(
        """british czech danish dutch english filipino finnish flemish french german greek icelandic norwegian peruvian
    polish portuguese scottish slovak soviet spanish swedish swiss thai turkish welsh argentine belgian irish lebanese
    afghan"""
    )
    | {
        stem + ending
        for name in f"{_COUNTRIES} {_CONTINENTS}".split()
        if len(name) > 3
        for stem, endings in ((name, ("n", "an", "ian", "ese", "i")), (name[:-1], ("an", "ian", "ese")))
        for ending in endings
    }
    - _PLACE_RANKS.keys()
)

_WELL_KNOWN = {
    Kind.PLACE: f"{_CITIES} {_STATES} {_COUNTRIES} {_CONTINENTS}",
    Kind.COMPANY: """accenture adobe airbnb airbus amazon anthropic apple barclays bbc bloomberg boeing cisco cnn
        deloitte disney ebay facebook ford goldman_sachs google hsbc ibm ikea intel jpmorgan kpmg linkedin mckinsey
        meta microsoft morgan_stanley nasa netflix nhs nike nokia nvidia openai oracle paypal pfizer pixar pwc
        reuters salesforce samsung sap shell shopify siemens sony spotify starbucks stripe tesla toyota twitter
        uber unicef unilever walmart wells_fargo""",
    Kind.SCHOOL | Kind.PLACE: "berkeley cambridge oxford",
    Kind.SCHOOL: "caltech cornell eth harvard insead lse mit nyu princeton sorbonne stanford ucl ucla yale",
}
WELL_KNOWN = {name.replace("_", " "): kind for kind, names in _WELL_KNOWN.items() for name in names.split()}
# Without a capital, these are more often something else.
ALSO_WORDS = words("apple shell meta sap stripe ford turkey china cork us la phoenix jordan amazon oracle")
DEPARTMENTS = words(
    """accounting accounts compliance design engineering finance hr infrastructure legal marketing operations payroll
    platform procurement product qa research sales security support"""
)

# Labels that say what kind an entity is. The first of each is the one given to new entities.
LABELS = {
    Kind.PERSON: ("Person", "People", "Human", "Individual", "Employee", "User"),
    Kind.ORGANIZATION: ("Organization", "Organisation", "Org", "Company", "Employer", "Business", "Institution"),
    Kind.PLACE: ("Place", "Location", "City", "Town", "Country", "Region"),
    Kind.ROLE: ("Role", "Occupation", "Title", "Position"),
    Kind.TEAM: ("Team", "Club", "Department", "Group"),
    Kind.SCHOOL: ("School", "University", "College"),
    Kind.THING: ("Thing", "Project", "Product"),
}


def place_rank(name: str) -> int:
    """Returns 1 for a well-known city, 2 for a state, 3 for a country, 4 for a continent, and otherwise 0."""
    return _PLACE_RANKS.get(name.lower().rstrip("."), 0)


def is_demonym(word: str) -> bool:
    """True of "swedish" and "indian-american"."""
    return word in _DEMONYMS or ("-" in word and all(part in _DEMONYMS for part in word.split("-")))
