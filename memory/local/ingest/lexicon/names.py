"""The parts of proper names, and what they hint at. A name need not be here to be read."""

from memory.local.ingest.lexicon.relations import Kind
from memory.local.ingest.lexicon.words import words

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
        airport""",
        Kind.THING: "project",
    }.items()
    for word in parts.split()
}

_WELL_KNOWN = {
    Kind.PLACE: """afghanistan africa albania algeria america argentina armenia asia australia austria bangladesh
        belgium bolivia brazil britain bulgaria cambodia canada chile china colombia costa_rica croatia cuba cyprus
        czechia denmark ecuador egypt england estonia ethiopia europe finland france germany ghana greece hungary
        iceland india indonesia iran iraq ireland israel italy jamaica japan kenya korea latvia lebanon lithuania
        luxembourg malaysia malta mexico morocco nepal netherlands new_zealand nigeria norway pakistan peru
        philippines poland portugal qatar romania russia rwanda saudi_arabia scotland senegal serbia singapore
        slovakia slovenia south_africa south_korea spain sri_lanka sweden switzerland syria taiwan tanzania
        thailand tunisia turkey uganda uk u.k ukraine united_kingdom united_states uruguay us u.s usa uae venezuela
        vietnam wales zambia zimbabwe alabama alaska arizona california colorado connecticut florida hawaii idaho
        illinois indiana iowa kansas kentucky louisiana maine maryland massachusetts michigan minnesota missouri
        montana nebraska nevada new_jersey new_mexico north_carolina ohio oklahoma oregon pennsylvania tennessee
        texas utah vermont washington wisconsin ontario quebec alberta bavaria catalonia tuscany queensland
        yorkshire cornwall abu_dhabi accra adelaide amman amsterdam ankara antwerp athens atlanta auckland
        baltimore bangalore bangkok barcelona basel beijing beirut belfast belgrade bengaluru bergen berlin bern
        bilbao birmingham bogotá bologna bordeaux boston brighton brisbane bristol brooklyn brussels bucharest
        budapest buenos_aires cairo calgary cape_town cardiff chennai chicago cologne copenhagen cork dakar dallas
        delhi denver detroit dhaka doha dubai dublin edinburgh frankfurt geneva ghent glasgow gothenburg hamburg
        hanoi helsinki hong_kong houston hyderabad istanbul jakarta jerusalem johannesburg karachi kraków krakow
        kuala_lumpur kyiv kyoto lagos lahore las_vegas leeds leipzig lima lisbon liverpool ljubljana london
        los_angeles la lyon madrid malmö manchester manhattan manila marseille melbourne miami milan minneapolis
        montreal montréal moscow mumbai munich nairobi naples nashville new_delhi new_orleans new_york nyc oakland
        osaka oslo ottawa paris perth philadelphia phoenix pittsburgh portland porto prague pune reykjavik riga
        rio_de_janeiro rome rotterdam san_diego san_francisco sf san_jose santiago são_paulo seattle seoul seville
        shanghai sheffield shenzhen stockholm stuttgart sydney taipei tallinn tehran tel_aviv tokyo toronto
        toulouse turin utrecht valencia vancouver venice vienna vilnius warsaw wellington zagreb zurich zürich""",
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

FEMALE_NAMES = words(
    """abigail ada adriana agnes aisha alice alicia alison alma amanda amara amelia amina amy ana ananya angela
    anita ann anna anne annie anya astrid audrey ava barbara beatrice beatriz bella beth betty bianca brenda camila
    camille carla carmen carol caroline catherine cecilia charlotte chiara chloe christina christine claire clara
    claudia cynthia daniela deborah deepa denise diana diane divya donna dora dorothy edith elaine eleanor elena
    elisa eliza elizabeth ella ellen elsa emily emma erica erin esther eva eve evelyn farah fatima fiona freya
    gabriela gemma gina giulia gloria grace greta hana hannah heather heidi helen helena holly ida ines inés ingrid
    irene irina iris isabel isabella isla ivy jane janet jasmine jen jennifer jenny jess jessica jill joan joanna
    josephine joy joyce judith judy julia julie karen kate katherine kathy katie kavya keiko kelly kirsten laura
    lauren layla leah leila lena lily linda lisa liz lola louise lucia lucía lucy lydia maggie mara margaret maria
    maría mariam marie marina marta martha mary maya megan mei melanie melissa mia michelle mina mira miriam molly
    monica nadia nancy naomi natalia natalie natasha neha nicole nina nora olga olivia pam patricia paula petra
    phoebe pooja priya rachel rebecca rita rosa rose ruby ruth sally samantha sandra sara sarah sharon silvia
    simone sofia sonia sophia sophie stella stephanie sue susan tamara tanya tara teresa tess tina ursula valentina
    valerie vanessa vera veronica victoria wendy yasmin zainab zara zoe zoë"""
)
MALE_NAMES = words(
    """aaron abdul adam adrian ahmed aiden alan albert alberto alejandro alexander alfred ali amir amit anders andre
    andreas andrés andrew andy anthony anton antonio arjun arthur arun ben benjamin bernard bill bob brad brian bruce
    bruno callum carl carlos charles christian christopher colin connor craig dan daniel dave david dennis derek diego
    dmitri dominic donald doug dylan ed eduardo edward eli elias emeka emil eric erik ethan evan felix fernando
    francesco francisco frank fred gabriel gary george giovanni gordon graham greg gustavo hans harry hassan hector
    henrik henry hiroshi hugh hugo ian ibrahim igor isaac ivan jack jacob jake james jason javier jeff jeremy jim joe
    joel johan john jon jonas jonathan jorge jose josé joseph josh joshua juan julian justin karim karl keith ken kenji
    kevin kofi kwame kyle larry lars leo leon liam louis luca lucas luis lukas luke malik manuel marc marco marcus mario
    mark martin mateo matt matthew max michael miguel mike mohamed mohammed muhammad nathan neil nicholas nick nikhil
    nils noah oliver omar oscar oskar otto owen pablo patrick paul pedro pete peter phil philip pierre rafael rahul raj
    rajesh ravi raymond ricardo richard rick rob robert roberto roger rohan ron ross roy ryan samir samuel sanjay scott
    sean sebastian sergei simon stefan stephen steve steven sven tariq ted theo thomas tim timothy tobias todd tom tomas
    tomás tony victor vikram viktor vincent walter will william yusuf zach"""
)
GIVEN_NAMES = FEMALE_NAMES | MALE_NAMES | words(
    """alex andrea ari ash avery blake cameron casey charlie chris dana drew jamie jan jean jesse jin jo jordan kai kim
    lee leslie li lou mel morgan nico noor pat quinn riley robin rowan sam sasha shannon taylor terry wei yuki"""
)  # fmt: skip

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
