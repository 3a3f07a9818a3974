"""Converts an e-mail, with its attachments and what it forwards."""

import re
from collections.abc import Callable, Iterator
from email import policy
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage, MIMEPart
from email.parser import BytesParser
from email.utils import parseaddr
from itertools import filterfalse
from typing import TypeAlias, cast

import webencodings

from memory.common.errors import BadInput, EverwasError, quoted
from memory.common.times import Moment, parse_moment
from memory.files.documents.document import Conversion, Document
from memory.files.documents.formats import is_document, suffix_of
from memory.files.documents.html import html_to_markdown
from memory.files.documents.quoted_mail import split_quoted
from memory.files.rows import counted, listed

Convert: TypeAlias = Callable[[str, bytes], Conversion]
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# What mail programs and lists put before a subject, such as "Re: " and "[team] ".
_PREFIXES = re.compile(r"\A(?>\[[^\]]*+\] ?|\w{1,6} ?[:：] ?)*+")
_FORWARD = re.compile(r"(?>\[[^\]]*+\] ?)*+(?:fwd?|wg|tr|rv|enc|doorst|转发|転送) ?[:：]", re.IGNORECASE)
_SURNAME_FIRST = re.compile(r"([^\s,]++), (?!(?:Jr|Sr|Inc|Ltd|LLC|PhD|MD)\b)([^,]++)")
_KEPT_HEADERS = {"from": "From", "to": "To", "cc": "Cc", "message_id": "Message-ID"}
# The library's parsers for these raise on forms that real programs write.
_HEADERS = HeaderRegistry()
for _name in ("from", "to", "cc", "message-id", "in-reply-to", "references"):
    _HEADERS.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
_POLICY = policy.default.clone(header_factory=_HEADERS)


def convert_mail(file_name: str, data: bytes, convert: Convert) -> Conversion:
    message = BytesParser(policy=_POLICY).parsebytes(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not (message["From"] or message["Subject"] or message["Date"]):
        raise BadInput("It is no e-mail: it has no From, Subject or Date header. Give a text the suffix .txt.")
    conversion = Conversion([])
    _add_message(conversion, file_name, message, convert)
    for document in conversion.documents[1:]:
        document.is_enclosed = True
    return conversion


def _add_message(conversion: Conversion, file_name: str, message: EmailMessage, convert: Convert) -> None:
    if message.get_content_type() in _ENCRYPTED:
        raise BadInput("It is encrypted. Save it from a mail program that has its key, as text or a PDF.")
    subject, said_at, body = _header(message, "Subject"), _sent_at(message), message.get_body(("plain", "html"))
    enclosures = list(_enclosures(message, body))
    # Some programs cut the text into parts around each picture.
    own = "\n\n".join(_text(part) for part in (body, *filter(_is_inline_text, enclosures)) if part).strip()
    earlier = ""
    is_forward = bool(_FORWARD.match(subject))
    topic = _PREFIXES.sub("", subject)
    if topic != subject or message["In-Reply-To"] or message["References"]:
        own, earlier = split_quoted(own, topic)
    headers = {key: value for key, header in _KEPT_HEADERS.items() if (value := _header(message, header))}
    text = f"# {subject}\n\n{own}".strip() if subject else own
    conversion.documents.append(Document(file_name, text, (), subject, _sender(message), said_at, headers))
    if earlier and is_forward:
        conversion.documents.append(Document(file_name, earlier, title=subject, said_at=said_at))
    elif earlier:
        # Stored again at the reply's time, what was said before would undo what has changed since.
        lines = counted(earlier.count("\n") + 1, "line")
        conversion.notes.append(f"Left out {lines} of earlier mail that it quotes.")
    if message["Date"] and not said_at:
        conversion.notes.append(f"Its date, {quoted(message['Date'])}, cannot be read.")

    unread = []
    for part in filterfalse(_is_inline_text, enclosures):
        name = part.get_filename() or part.get_content_type()
        try:
            if part.get_content_type() == "message/rfc822":
                _add_message(conversion, file_name, part.get_content(), convert)
            elif enclosed := _convert_attachment(name, part, convert):
                for document in enclosed.documents:
                    document.said_at = document.said_at or said_at
                conversion.documents += enclosed.documents
                conversion.notes += (f"{quoted(name)}: {note}" for note in enclosed.notes)
            else:
                unread.append(name)
        except EverwasError as error:
            conversion.notes.append(f"Left out the attachment {quoted(name)}: {error.message}")
    if unread:
        conversion.notes.append(f"Left out {counted(len(unread), 'attachment')} of other kinds: {listed(unread)}.")


def _convert_attachment(name: str, part: EmailMessage, convert: Convert) -> Conversion | None:
    if part.is_multipart():
        return None
    data = cast(bytes, part.get_payload(decode=True))
    if is_document(name, data):
        return convert(name, data)
    if part.get_content_type() in ("text/plain", "text/markdown") and suffix_of(name) != ".csv":
        return Conversion([Document(name, _text(part))])
    return None


def _enclosures(part: EmailMessage, body: object) -> Iterator[EmailMessage]:
    """Gives the parts that are neither the body nor the same words in another form."""
    for child in cast(Iterator[EmailMessage], part.iter_parts()) if _has_parts(part) else (part,):
        is_other_form = part.get_content_subtype() in ("alternative", "related") and not child.get_filename()
        if _has_parts(child):
            yield from _enclosures(child, body)
        elif child is not body and not (is_other_form and child.get_content_maintype() == "text"):
            yield child


def _has_parts(part: EmailMessage) -> bool:
    return part.get_content_maintype() == "multipart" and part.is_multipart()


def _is_inline_text(part: EmailMessage) -> bool:
    return part.get_content_type() in ("text/plain", "text/html") and not (part.get_filename() or part.is_attachment())


def _text(part: MIMEPart) -> str:
    charset = webencodings.lookup(part.get_content_charset("utf-8")) or webencodings.UTF8
    text: str = webencodings.decode(part.get_payload(decode=True), charset)[0]
    if part.get_content_subtype() == "html":
        return html_to_markdown(text)
    text = text.replace("\r\n", "\n")
    if str(part.get_param("format", "")).lower() == "flowed":
        # In RFC 3676, a space at the end of a line means that the paragraph goes on.
        text = re.sub(r"(?<!^--) \n>* ?", "" if part.get_param("delsp") == "yes" else " ", text, flags=re.MULTILINE)
    return text.strip()


def _header(message: EmailMessage, name: str) -> str:
    # Bytes that are not ASCII arrive as surrogates.
    return " ".join(str(message.get(name, "")).encode(errors="surrogateescape").decode(errors="replace").split())


def _sender(message: EmailMessage) -> str | None:
    header = _header(message, "From")
    name, address = parseaddr(header)
    if "<" in header:
        # Once it is decoded, a name may hold a comma with no quotes around it.
        name, _, address = (part.strip(' ">') for part in header.rpartition("<"))
    if parts := _SURNAME_FIRST.fullmatch(name):
        return f"{parts[2]} {parts[1]}"
    return name or address or None


def _sent_at(message: EmailMessage) -> Moment | None:
    sent = message["Date"].datetime if message["Date"] else None
    return parse_moment(sent.isoformat()) if sent else None
