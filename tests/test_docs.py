"""The manual's examples run, and its tables hold the stored measurements."""

import dataclasses
import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

from experiments import made_up, tables
from experiments.comparison.__main__ import parse_flags
from kingdra_tf import Recipe, main
from kingdra_tf.cli import command
from kingdra_tf.data.named import load_dataset
from tests.helpers import ROOT, TOPICS, blobs, results, shapes, texts

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page, program):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    lines = re.findall(rf"^(?:{program}) (--.*)", blocks.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def write_weeks(folder):
    """The walk-through's files: four topics in the first week, and a fifth in the second."""
    topics = [
        *TOPICS,
        "violin cello chord tempo melody concert piano sonata choir rhythm",
        "tulip seed compost prune weed shrub petal soil hedge bloom",
    ]
    bodies = texts(160, topics=topics[:4])[0] + texts(100, 1, topics)[0]
    tickets = pd.DataFrame({"ticket": [f"T-{1000 + row}" for row in range(260)], "body": bodies})
    for name, rows in ("week1", tickets[:160]), ("week2", tickets[160:]), ("both_weeks", tickets):
        rows.to_csv(folder / f"{name}.csv", index=False)
    page = (ROOT / "docs/walkthrough.md").read_text()
    (folder / "edits.json").write_text(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])


def check_walkthrough(folder):
    edited, figures = results(folder / "runs/week1-edited")
    assert [change["status"] for change in figures["changes"]] == [
        *("kept", "kept", "gone", "kept", "new")
    ]
    both = pd.read_excel(folder / "tickets_clustered.xlsx").set_index("ticket")
    assert both.loc["T-1041", "name"] == "Refunds"
    assert np.mean(both["cluster"][:160].to_numpy() == edited["cluster"]) >= 0.9


def test_python_examples_run(tmp_path, monkeypatch):
    """With short rounds."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Recipe, "steps_in", lambda *_: 20)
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
    write_weeks(tmp_path)
    examples = commands(page, r"kingdra|\./run\.sh")
    for flags in examples:
        line = " ".join(flags)
        short = ["--members=1", "--rounds=0", "--epochs=1", "--widths=8", "--noxla"]
        short += ["--encoder=lexical"] * ("ticket" in line)
        short += ["--encoder=pixels"] * ("paper" in line)
        monkeypatch.setattr(
            sys, "argv", ["kingdra", *flags, "--debug", *short * ("--model" not in line)]
        )
        main.FLAGS.unparse_flags()
        assert main.exit_status() == 0
    runs = {tuple(flag for flag in flags if "--write_" not in flag) for flags in examples}
    assert len(list(tmp_path.glob("runs/*/report.html"))) == len(runs)
    if page.name == "walkthrough.md":
        check_walkthrough(tmp_path)


def test_the_comparisons_commands_are_understood():
    examples = commands(ROOT / "docs/comparison.md", "python -m experiments.comparison")
    assert examples and all(parse_flags(flags).methods for flags in examples)


def test_tables_hold_the_stored_measurements():
    assert [page.name for page, text in tables.pages().items() if text != page.read_text()] == []


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "BUILD_NOTES.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_flag_is_documented():
    page = (ROOT / "docs" / "flags.md").read_text()
    assert {name for name in main.FLAGS if f"`--{name}`" not in page} == {"help", "h"}


def test_the_recipe_table_matches_the_default_recipe():
    def row(setting):
        values = setting.default if isinstance(setting.default, tuple) else [setting.default]
        default = ",".join(str(value).lower() for value in values if value is not None)
        meaning = setting.metadata["help"].replace("|", r"\|")
        return f"| `--{setting.name}` | {default} | {meaning} |"

    table = (ROOT / "docs/flags.md").read_text().split("| --- | --- | --- |\n")[1]
    assert table.splitlines() == [row(setting) for setting in dataclasses.fields(Recipe)]
