"""The manual's examples run, and its tables hold the stored measurements."""

import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

from experiments import made_up, tables
from experiments.comparison.__main__ import parse_flags
from kingdra_tf import main
from kingdra_tf.cli import command
from kingdra_tf.data.named import load_dataset
from tests.helpers import ROOT, blobs, shapes, texts

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page, program):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    lines = re.findall(rf"^(?:{program}) (--.*)", blocks.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def test_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages, names = "".join(page.read_text() for page in PAGES[1:]), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", pages, re.DOTALL)), names)
    assert len(set(names["clusters"])) == 10
    names = {"X": blobs([20] * 10)[0], "X_new": blobs([1] * 10)[0]}
    exec(re.search(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1], names)
    assert names["model"].n_clusters_ == 10


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page, r"kingdra|\./run\.sh")], ids=lambda p: p.name
)
def test_commands_run(page, tmp_path, monkeypatch):
    """On made-up files of those names, with short schedules and encoders that need no download."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "load_dataset", lambda _: load_dataset("digits"))
    for name in ("photos", "new_photos"):
        made_up.image_folder(tmp_path / name, shapes(60)[0])
    pd.DataFrame({"ticket": range(90), "body": texts(90)[0]}).to_csv("tickets.csv", index=False)
    customers = pd.DataFrame(blobs([30, 30], width=2)[0], columns=["age", "income"])
    customers.assign(customer=range(60), plan=np.repeat(["a", "b"], 30)).to_excel("customers.xlsx")
    examples = commands(page, r"kingdra|\./run\.sh")
    for flags in examples:
        line = " ".join(flags)
        short = ["--members=1", "--rounds=0", "--epochs=1", "--widths=8", "--noxla"]
        short += ["--encoder=lexical"] * ("tickets" in line) + ["--encoder=pixels"] * (
            "paper" in line
        )
        monkeypatch.setattr(
            sys, "argv", ["kingdra", *flags, "--debug", *short * ("--model" not in line)]
        )
        main.FLAGS.unparse_flags()
        assert main.exit_status() == 0
    assert len(list(tmp_path.glob("runs/*/report.html"))) == len(examples)


def test_the_comparisons_commands_are_understood():
    examples = commands(ROOT / "docs/comparison.md", "python -m experiments.comparison")
    assert examples and all(parse_flags(flags).methods for flags in examples)


def test_tables_hold_the_stored_measurements():
    assert [page.name for page, text in tables.pages().items() if text != page.read_text()] == []


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "BUILD_NOTES.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_flag_is_documented():
    page = (ROOT / "docs" / "flags.md").read_text()
    assert {name for name in main.FLAGS if f"`--{name}`" not in page} == {"help", "h"}
