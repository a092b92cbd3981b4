"""Markdown tables."""

from collections.abc import Iterable


def markdown(header: str, rows: Iterable[Iterable[object]]) -> str:
    """`header` has " | " between its columns."""
    columns = header.split(" | ")
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
