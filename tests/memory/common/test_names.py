from itertools import islice
from uuid import RFC_4122, UUID

from memory.common.names import nearby_uuids


def test_nearby_uuids_are_distinct_uuid4s_with_one_first_byte():
    made = list(islice(nearby_uuids(), 5000))
    assert len(set(made)) == len(made)
    assert {(UUID(uuid).version, UUID(uuid).variant, str(UUID(uuid)) == uuid) for uuid in made} == {(4, RFC_4122, True)}
    assert len({uuid[:2] for uuid in made}) == 1
