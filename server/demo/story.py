"""The demo group: a small maker of tide gauges and its people, as the server came to hear of them. All is invented."""

from typing import NamedTuple

from store.ontology import EntityType, Ontology, RelationType
from store.records import ValueType


class Said(NamedTuple):
    subject: str
    relation: str
    object: str
    start: str | None = None
    end: str | None = None
    confidence: float | None = None
    # The words of its chapter that say it.
    quote: str = ""
    # Left out, it is the subject, the relation and the object.
    sentence: str | None = None
    value_type: ValueType | None = None
    unit: str | None = None
    replaces: bool | None = None
    pinned: bool | None = None

    @property
    def entities(self) -> tuple[str, ...]:
        return (self.subject,) if self.value_type else (self.subject, self.object)


class Chapter(NamedTuple):
    """An episode, with the facts that it gave. It is recorded at the time when it was written."""

    written: str
    title: str
    text: str
    facts: tuple[Said, ...]
    # Earlier facts that it shows to have been mistakes.
    retracts: tuple[Said, ...] = ()


SAGA = "Saltmarsh newsletter"
INES, MAREK, PRIYA, TOMAS, YUKI = "Ines Okafor", "Marek Lindqvist", "Priya Raman", "Tomás Ferreira", "Yuki Hale"
SALTMARSH, HARBOR_LANE, QUILLON = "Saltmarsh Labs", "Harbor Lane", "Quillon Press"

# Each name's label and summary.
CAST = {
    INES: ("Person", "An oceanographer, and the founder of Saltmarsh Labs."),
    MAREK: ("Person", "A firmware engineer who sails at weekends."),
    PRIYA: ("Person", "A data scientist who forecasts floods."),
    TOMAS: ("Person", "An industrial designer."),
    YUKI: ("Person", "A technical writer."),
    SALTMARSH: ("Organization", "Makes tide gauges and flood forecasts for small ports."),
    HARBOR_LANE: ("Organization", "A design studio."),
    QUILLON: ("Organization", "A publisher of nautical charts."),
    "Beacon": ("Team", "Builds the gauges."),
    "Compass": ("Team", "Builds the forecasts."),
    "Tern": ("Product", "A tide gauge that runs on sunlight."),
    "Lisbon": ("Place", "The capital of Portugal."),
    "Porto": ("Place", "A port in the north of Portugal."),
    "Glasgow": ("Place", "A city on the Clyde, in Scotland."),
    "Tallinn": ("Place", "The capital of Estonia."),
}


def _relation(name: str, source: str, target: str, *phrases: str, single: bool = True) -> RelationType:
    return RelationType(
        name=name, source_labels=(source,), target_labels=(target,), single_valued=single, phrases=phrases
    )


def _price(euros: str, start: str, quote: str) -> Said:
    return Said("Tern", "COSTS", euros, start, quote=quote, value_type=ValueType.NUMBER, unit="EUR", replaces=True)


ONTOLOGY = Ontology(
    entity_types=tuple(EntityType(name=name) for name in ("Person", "Organization", "Team", "Place")),
    relation_types=(
        _relation("WORKS_AT", "Person", "Organization", "works at", "works for"),
        _relation("LIVES_IN", "Person", "Place", "lives in", "moved to"),
        _relation("MEMBER_OF", "Person", "Team", "is on", "is a member of"),
        _relation("LED_BY", "Team", "Person", "is led by"),
        _relation("PART_OF", "Team", "Organization", "is part of"),
        _relation("BASED_IN", "Organization", "Place", "is based in"),
        _relation("FOUNDED", "Person", "Organization", "founded", single=False),
        _relation("MENTORS", "Person", "Person", "mentors", single=False),
    ),
)

# A store may have the earlier chapters already, so the story only ever grows at its end.
CHAPTERS = (
    Chapter(
        "2020-02-03T09:00:00Z",
        "We are open",
        "Ines Okafor founded Saltmarsh Labs in Lisbon in January 2020, after four years at Quillon Press. She has "
        "lived in Lisbon since 2016. Marek Lindqvist joined this month, and works from Tallinn.",
        (
            Said(INES, "WORKS_AT", QUILLON, "2016", quote="after four years at Quillon Press"),
            Said(INES, "FOUNDED", SALTMARSH, "2020-01", quote="Ines Okafor founded Saltmarsh Labs"),
            Said(INES, "WORKS_AT", SALTMARSH, "2020-01", quote="Ines Okafor founded Saltmarsh Labs"),
            Said(INES, "LIVES_IN", "Lisbon", "2016", quote="She has lived in Lisbon since 2016"),
            Said(SALTMARSH, "BASED_IN", "Lisbon", "2020-01", quote="in Lisbon in January 2020"),
            Said(MAREK, "WORKS_AT", SALTMARSH, "2020-02", quote="Marek Lindqvist joined this month"),
            Said(MAREK, "LIVES_IN", "Tallinn", quote="works from Tallinn"),
        ),
    ),
    Chapter(
        "2021-04-12T09:00:00Z",
        "The first gauge is in the water",
        "Our first tide gauge has survived a winter. Tomás Ferreira, who designed its housing, left Harbor Lane in "
        "Porto to join us in March 2021. He had been there since 2018, and still lives in Porto. He and Marek "
        "Lindqvist now make up the Beacon team, which Marek leads.",
        (
            Said(TOMAS, "WORKS_AT", HARBOR_LANE, "2018", quote="He had been there since 2018"),
            Said(TOMAS, "WORKS_AT", SALTMARSH, "2021-03", quote="to join us in March 2021"),
            Said(TOMAS, "LIVES_IN", "Porto", quote="still lives in Porto"),
            Said(HARBOR_LANE, "BASED_IN", "Porto", quote="Harbor Lane in Porto"),
            Said("Beacon", "PART_OF", SALTMARSH, "2021-04", quote="the Beacon team"),
            Said("Beacon", "LED_BY", MAREK, "2021-04", quote="which Marek leads"),
            Said(MAREK, "MEMBER_OF", "Beacon", "2021-04", quote="Marek Lindqvist now make up the Beacon team"),
            Said(TOMAS, "MEMBER_OF", "Beacon", "2021-04", quote="He and Marek Lindqvist now make up the Beacon team"),
        ),
    ),
    Chapter(
        "2022-09-19T09:00:00Z",
        "From readings to forecasts",
        "Priya Raman joined Saltmarsh Labs in September 2022 to start the Compass team, which will turn readings "
        "into flood forecasts. Ines Okafor leads it for now, and mentors her. We believe that Priya lives in Lisbon.",
        (
            Said(PRIYA, "WORKS_AT", SALTMARSH, "2022-09", quote="Priya Raman joined Saltmarsh Labs in September 2022"),
            Said(PRIYA, "MEMBER_OF", "Compass", "2022-09", quote="to start the Compass team"),
            Said(PRIYA, "LIVES_IN", "Lisbon", confidence=0.6, quote="We believe that Priya lives in Lisbon"),
            Said("Compass", "PART_OF", SALTMARSH, "2022-09", quote="the Compass team"),
            Said("Compass", "LED_BY", INES, "2022-09", quote="Ines Okafor leads it for now"),
            Said(INES, "MENTORS", PRIYA, "2022-09", quote="mentors her"),
        ),
    ),
    Chapter(
        "2023-01-16T09:00:00Z",
        "A correction, and a manual",
        "Priya Raman has never lived in Lisbon: she has lived in Glasgow since 2019. Sorry, Priya. Yuki Hale, also in "
        "Glasgow, came to us in January 2023 from Quillon Press, which is based there, to write Beacon's manual.",
        (
            Said(PRIYA, "LIVES_IN", "Glasgow", "2019", quote="she has lived in Glasgow since 2019"),
            Said(YUKI, "WORKS_AT", QUILLON, quote="from Quillon Press"),
            Said(YUKI, "WORKS_AT", SALTMARSH, "2023-01", quote="came to us in January 2023"),
            Said(YUKI, "MEMBER_OF", "Beacon", "2023-01", quote="to write Beacon's manual"),
            Said(YUKI, "LIVES_IN", "Glasgow", quote="Yuki Hale, also in Glasgow"),
            Said(QUILLON, "BASED_IN", "Glasgow", quote="which is based there"),
        ),
        retracts=(Said(PRIYA, "LIVES_IN", "Lisbon"),),
    ),
    Chapter(
        "2024-06-10T09:00:00Z",
        "Moving north",
        "Saltmarsh Labs moved to Porto in May 2024, to be nearer the boatyard, and so did Ines Okafor. Since June "
        "2024 Priya Raman leads Compass, and Ines no longer mentors her. Marek Lindqvist moves over to Compass, and "
        "Tomás Ferreira takes the lead of Beacon.",
        (
            Said(SALTMARSH, "BASED_IN", "Porto", "2024-05", quote="Saltmarsh Labs moved to Porto in May 2024"),
            Said(INES, "LIVES_IN", "Porto", "2024-05", quote="and so did Ines Okafor"),
            Said("Compass", "LED_BY", PRIYA, "2024-06", quote="Since June 2024 Priya Raman leads Compass"),
            Said(INES, "MENTORS", PRIYA, "2022-09", "2024-06", quote="Ines no longer mentors her"),
            Said(MAREK, "MEMBER_OF", "Compass", "2024-06", quote="Marek Lindqvist moves over to Compass"),
            Said("Beacon", "LED_BY", TOMAS, "2024-06", quote="Tomás Ferreira takes the lead of Beacon"),
        ),
    ),
    Chapter(
        "2025-03-03T09:00:00Z",
        "Late news, and a farewell",
        "We have only just learned that Marek Lindqvist moved to Lisbon in August 2023. Yuki Hale finished the manual, "
        "left Beacon, and joined Harbor Lane in February 2025.",
        (
            Said(MAREK, "LIVES_IN", "Lisbon", "2023-08", quote="Marek Lindqvist moved to Lisbon in August 2023"),
            Said(YUKI, "MEMBER_OF", "Beacon", "2023-01", "2025-02", quote="left Beacon"),
            Said(YUKI, "WORKS_AT", HARBOR_LANE, "2025-02", quote="joined Harbor Lane in February 2025"),
        ),
    ),
    Chapter(
        "2025-05-05T09:00:00Z",
        "A name for the gauge, and a picnic",
        "Saltmarsh Labs has made its gauge since April 2021, and at last it has a name: Tern. It cost 3900 EUR from "
        "2021, and has cost 4200 EUR since March 2024. For those who cook for the picnic: Priya Raman is allergic to "
        "shellfish.",
        (
            Said(SALTMARSH, "MAKES", "Tern", "2021-04", quote="Saltmarsh Labs has made its gauge since April 2021"),
            _price("3900", "2021", "It cost 3900 EUR from 2021"),
            _price("4200", "2024-03", "has cost 4200 EUR since March 2024"),
            Said(
                PRIYA,
                "ALLERGIC_TO",
                "shellfish",
                quote="Priya Raman is allergic to shellfish",
                sentence="Priya Raman is allergic to shellfish",
                value_type=ValueType.TEXT,
                pinned=True,
            ),
        ),
    ),
    Chapter(
        "2025-10-13T09:00:00Z",
        "A price that we missed",
        "Our distributor tells us only now that Tern has cost 4650 EUR since July 2025.",
        (_price("4650", "2025-07", "Tern has cost 4650 EUR since July 2025"),),
    ),
)
