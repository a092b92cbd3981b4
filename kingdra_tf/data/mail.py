"""An `.eml` file as its subject and its decoded body."""

import email
import email.policy
from html.parser import HTMLParser
from typing import Any


def message_text(data: bytes) -> str:
    message: Any = email.message_from_bytes(data, policy=email.policy.default)
    part, body = message.get_body(("plain", "html")), ""
    if part is not None:
        body = part.get_payload(decode=True).decode(part.get_content_charset("utf-8"), "replace")
        if part.get_content_subtype() == "html":
            page = _VisibleText()
            page.feed(body)
            page.close()
            body = " ".join(" ".join(page.pieces).split())
    return f"{message.get('subject', '')}\n\n{body}".strip()


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._hidden = tag in ("style", "script", "title")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.pieces.append(data)
