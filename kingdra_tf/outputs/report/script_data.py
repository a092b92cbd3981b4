"""Values written into a page's script element."""

import json
from typing import Any


def script_json(value: Any) -> bytes:
    """JSON in which no text can end the element or start a comment.

    Half a surrogate pair, as in a file name that is not UTF-8, becomes a JSON escape.
    """
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.encode(errors="backslashreplace").replace(b"<", b"\\u003c")
