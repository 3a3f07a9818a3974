"""Parts what an e-mail's sender wrote from the earlier mail that it quotes, by layout, so in any language."""

import re

# Outlook, and most programs when they forward, repeat the earlier mail's headers, and put all of it below them.
_FIELDS = re.compile(r"^(?P<rule>[-_]{3}[^\n]*+\n\s{0,4})?(?>[^\W\d][^\n:：]{0,20}[:：][^\n]*+\n){3,}+", re.MULTILINE)
_TITLED_RULE = re.compile(r"[^\W_]|_{20}")
# Others mark each line, below one that says who wrote it and when, which may be wrapped.
_MARKED = re.compile(
    r"(?:^(?=[^\n]*?(?:@|\d[:.]\d\d))(?:[^\n>][^\n]*+(?<![.!?])\n)??[^\n]*+(?<=[:：])\n++)?(?:^>[^\n]*+\n)+",
    re.MULTILINE,
)


def split_quoted(body: str, topic: str) -> tuple[str, str]:
    """Gives the sender's own words, and the quoted ones without their marks. `topic` is the subject without Re:."""
    body += "\n"
    end = next((found.start() for found in _FIELDS.finditer(body) if _are_headers(found, topic)), len(body))
    quoted = "".join(_MARKED.findall(body, 0, end)) + body[end:]
    return _MARKED.sub("", body[:end]).strip(), re.sub(r"(?m)^> ?", "", quoted).strip()


def _are_headers(fields: re.Match[str], topic: str) -> bool:
    """People list fields too, such as a venue and a date, but with no such rule above and no subject."""
    if fields["rule"] and _TITLED_RULE.search(fields["rule"]):
        return True
    return bool(topic) and any(
        line.rstrip().endswith((f": {topic}", f"] {topic}", f"：{topic}")) for line in fields[0].splitlines()
    )
