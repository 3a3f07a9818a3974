"""Reads a conversation of ChatGPT's export: the branch of its `mapping` that was last on the screen."""

import re
from typing import Any

from msgspec import Struct, convert

from memory.files.chats.branches import branch_to, in_order
from memory.files.chats.parts import Content, parts_of
from memory.files.chats.transcript import ASSISTANT, LeftOut, Message, Transcript, saga_name

# The app draws a citation, a name or a link in place of these marks, most of which are in private-use characters.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*+)\ue201|[\ue203\ue204\ue206]|【[\\d:]++†[^【】]*+】")
_NAMED = re.compile(r'entity\ue202\["[^"]*",\s*"((?>[^"\\]++|\\.)*+)"|(?:entity|url|link_title)\ue202([^\ue202]*)')


class _Author(Struct):
    role: str


class _Content(Struct):
    content_type: str = "text"
    parts: Content = None
    text: str | None = None


class _Message(Struct):
    author: _Author
    content: _Content | None = None
    create_time: float | None = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None


class _Node(Struct):
    message: _Message | None = None
    parent: str | None = None


class _Conversation(Struct):
    mapping: dict[str, _Node]
    current_node: str | None = None
    conversation_id: str | None = None
    id: str | None = None
    title: str | None = None
    create_time: float | None = None


def is_chatgpt(record: dict[str, Any]) -> bool:
    nodes = record.get("mapping")
    return isinstance(nodes, dict) and (
        "current_node" in record or any(isinstance(node, dict) and "parent" in node for node in nodes.values())
    )


def read_chatgpt(transcript: Transcript, file: str, line: int, record: Any) -> None:
    conversation = convert(record, _Conversation)
    nodes = conversation.mapping
    leaf = conversation.current_node if conversation.current_node in nodes else _latest_leaf(nodes)
    branch = branch_to(leaf, {name: node.parent for name, node in nodes.items()})
    transcript.left_out[LeftOut.BRANCH] += sum(bool(nodes[name].message) for name in nodes.keys() - branch)
    key = conversation.conversation_id or conversation.id or "".join(branch[:2])
    messages: list[Message] = []
    for name in branch:
        if (message := nodes[name].message) and (text := transcript.text_of(_parts(message))):
            time = message.create_time or (None if messages else conversation.create_time)
            at = transcript.moment(time) if time else None
            is_reply = message.author.role == ASSISTANT
            messages.append(Message(file, line, f"{key}/{name}", ASSISTANT if is_reply else None, text, at, is_reply))
    transcript.add_conversation("ChatGPT", saga_name(conversation.title or "", key), in_order(messages))


def _latest_leaf(nodes: dict[str, _Node]) -> str | None:
    parents = {node.parent for node in nodes.values()}
    leaves = {name: node.message for name, node in reversed(nodes.items()) if name not in parents}
    return max(leaves, key=lambda name: (message.create_time or 0) if (message := leaves[name]) else 0, default=None)


def _parts(message: _Message) -> list[str | LeftOut]:
    content, metadata, role = message.content or _Content(), message.metadata or {}, message.author.role
    if role == "tool" or message.recipient not in (None, "all"):
        return [LeftOut.TOOL]
    if content.content_type in ("thoughts", "reasoning_recap") or metadata.get("is_thinking_preamble_message"):
        return [LeftOut.REASONING]
    is_hidden = metadata.get("is_visually_hidden_from_conversation") or content.content_type.endswith("_context")
    if is_hidden or role not in ("user", ASSISTANT):
        return [LeftOut.SYSTEM]
    if content.content_type not in ("text", "multimodal_text", "code"):
        return [LeftOut.PART]
    parts = parts_of(content.parts or content.text)
    # A picture is both a part and an attachment, and a document only an attachment.
    attached = len(files) if isinstance(files := metadata.get("attachments"), list) else 0
    parts += [LeftOut.MEDIA] * (attached - parts.count(LeftOut.MEDIA))
    return [_WIDGET.sub(_shown, part) if role == ASSISTANT and isinstance(part, str) else part for part in parts]


def _shown(widget: re.Match[str]) -> str:
    named = _NAMED.match(widget[1] or "")
    return (named[1] or named[2] or "") if named else ""
