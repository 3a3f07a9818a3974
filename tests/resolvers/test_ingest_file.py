import json
from base64 import encodebytes

import pytest

from memory.common.access import Role
from tests.support.api import ApiError
from tests.support.chat_exports import write_zip
from tests.support.documents import mail, pdf, word

INGEST = """mutation($file: FileInput!) {
  ingestFile(groupId: "team", file: $file) {
    jobs { status episode { uuid name speaker validAt externalId attributes } edges { fact } }
    notes
  }
}"""


@pytest.fixture
def send(api):
    async def upload(name, data, through=api, **fields):
        file = {"name": name, "base64": encodebytes(bytes(data)).decode(), **fields}
        return (await through(INGEST, file=file))["ingestFile"]

    return upload


async def test_a_document_is_stored_once_and_its_passages_have_their_heading_and_page(api, send):
    (job,) = (await send("handbook.pdf", pdf(), validAt="2024-03", attributes={"team": "HR"}))["jobs"]
    assert (job["episode"]["validAt"], job["episode"]["attributes"]) == ("2024-03-01T00:00:00Z", {"team": "HR"})
    assert {"fact": "Zoë Müller works at Harbor Lane"} in job["edges"]
    assert (await send("handbook.pdf", pdf()))["jobs"] == [job]
    found = await api('{ search(input: {groupIds: ["team"], query: "sixteen weeks"}) { passages { headings page } } }')
    assert found["search"]["passages"][0] == {"headings": ["Parental leave"], "page": 2}


async def test_an_email_keeps_its_own_time_and_says_what_was_left_out(send):
    sent = await send("a.eml", mail(attachments=[("a.png", b"\x89PNG")]), validAt="2020", externalId="mail-1")
    (job,) = sent["jobs"]
    assert [job["episode"][key] for key in ("speaker", "validAt", "externalId")] == [
        "Zoë Müller",
        "2024-06-01T22:30:00Z",
        "mail-1",
    ]
    assert sent["notes"] == ['a.eml: Left out 1 attachment of other kinds: "a.png".']


@pytest.mark.parametrize("identity", [{}, {"externalId": "team"}])
async def test_a_new_version_ends_the_facts_of_the_last(api, send, identity):
    await send("team.docx", word({"Team": "Tam lives in Oslo."}), validAt="2020", **identity)
    await send("team.docx", word({"Team": "Tam works at Harbor Lane."}), validAt="2021", newVersion=True, **identity)
    tam = await api('{ entity(groupId: "team", name: "Tam") { edges(time: {validAt: "2022"}) { nodes { fact } } } }')
    assert tam["entity"]["edges"]["nodes"] == [{"fact": "Tam works at Harbor Lane"}]


CHAT = json.dumps([{"role": "user", "content": "I live in Oslo."}, {"role": "assistant", "content": "Noted."}]).encode()


async def test_a_chat_gives_a_job_for_each_message(send):
    first, _ = (await send("chat.json", CHAT, speaker="Tam"))["jobs"]
    assert first["edges"] == [{"fact": "Tam lives in Oslo"}]


@pytest.mark.parametrize(
    ("name", "data", "fields", "cause"),
    [
        ("a.pdf", pdf(["scan"]), {}, "a.pdf: It is a PDF with no text"),
        ("a.pdf", b"", {}, "empty"),
        ("a.pdf", b"", {"base64": "data:application/pdf;base64,AAAA"}, "not Base64"),
        ("a.csv", b"subject,relation,object\na,b,c", {}, "Use upsertTriples"),
        ("a.log", b"Tam lives in Oslo.", {}, "a.log: It is not a document or a chat of a known format"),
        ("a.json", b'{"a": 1}', {}, "a.json: It is not a document or a chat of a known format"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\xff", {}, "a.png"),
        ("a.txt", "Zoë".encode("cp1252"), {}, "as in encoding: cp1252"),
        ("a.json", CHAT, {"externalId": "chat"}, "Leave out externalId"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_file_is_bad_input(send, name, data, fields, cause):
    with pytest.raises(ApiError, match=cause) as raised:
        await send(name, data, **fields)
    assert raised.value.code == "BAD_USER_INPUT"


async def test_a_refused_archive_names_each_file_that_cannot_be_read(send, tmp_path):
    write_zip(tmp_path / "a.zip", {"one.pdf": "%PDF-1.4 junk", "good.md": "Tam lives in Oslo.", "two.docx": "junk"})
    with pytest.raises(ApiError, match=r"one\.pdf.*two\.docx"):
        await send("a.zip", (tmp_path / "a.zip").read_bytes())


@pytest.mark.parametrize("grant", [(Role.READ,), (Role.WRITE, ["other"])])
async def test_a_file_is_not_read_for_one_who_may_not_write_there(api, send, grant):
    with pytest.raises(ApiError) as raised:
        await send("a.pdf", b"damaged", through=api.acting_as(*grant))
    assert raised.value.code == "FORBIDDEN"
