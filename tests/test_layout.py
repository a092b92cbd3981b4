"""The package's shape: imports follow the flow, and importing changes nothing global."""

import ast
import re

from tests.helpers import ROOT, python

PACKAGE = ROOT / "kingdra_tf"
FLOW = [
    *("errors", "arrays", "recipes", "runtime", "data", "encoders", "graph", "metrics", "ladder"),
    *("pseudo_labels", "training", "model", "outputs", "fitting", "estimator", "cli", "main"),
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("kingdra_tf"):
            yield from (f"{node.module}.{name.name}".split(".")[1] for name in node.names)


def test_imports_point_only_backwards_along_the_flow():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = FLOW.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        assert [part for part in imported_parts(path) if FLOW.index(part) > own] == [], path


def test_the_map_in_the_build_notes_matches_the_tree():
    table = (ROOT / "BUILD_NOTES.md").read_text().split("## ")[1]
    mapped = re.findall(r"^\| `(\w+)(?:\.py|/)` \|", table, re.MULTILINE)
    found = {path.stem for path in PACKAGE.iterdir() if not path.name.startswith("__")}
    assert mapped == FLOW
    assert set(mapped) == found


def test_importing_changes_no_global_limit():
    state = "print(csv.field_size_limit(), Image.MAX_IMAGE_PIXELS)"
    code = f"import csv; from PIL import Image; {state}; import kingdra_tf.cli.command; {state}"
    before, after = python("-c", code).stdout.splitlines()
    assert before == after
