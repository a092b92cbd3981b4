"""The report, in a real browser."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from selenium.webdriver.common.keys import Keys

from kingdra_tf.data.column import Column
from kingdra_tf.data.images import ImageFiles
from kingdra_tf.data.samples import Samples
from kingdra_tf.outputs.report import columns
from tests.browser import COMMAND, Page, made_up_results, start_chromium, write_report
from tests.helpers import blobs, quick

MARKUP = "</script><!--<script>window.ran=1</script><img class=x src=x onerror=window.ran=1>\"'&lt;"
# Rows 0 to 119 go round the clusters 0, 1, 3 and 4. Row 120 is blank.
CLUSTERS = [0, 1, 3, 4] * 30 + [-1]
TOPICS = ["late goal (2+1)", "Crème brûlée", "lost card", "new comet"]
SIZES = {"all": "121", "0-0": "60", "0-1": "60", "none": "1"}
SIZES |= dict.fromkeys(["1-0", "1-1", "1-3", "1-4"], "30")


def node(key):
    return f".node[data-key='{key}'] .name"


def pick(cluster):
    return f".choices input[value='{cluster}']", "#question .primary"


@pytest.fixture(scope="module")
def chrome():
    with start_chromium() as browser:
        yield browser


@pytest.fixture
def page(chrome):
    yield Page(chrome)
    assert chrome.get_log("browser") == []
    chrome.execute_script("try { localStorage.clear() } catch {}")


@pytest.fixture
def phone(page):
    send = page.chrome.execute_cdp_cmd
    screen = {"width": 380, "height": 760, "deviceScaleFactor": 1, "mobile": True}
    send("Emulation.setDeviceMetricsOverride", screen)
    send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    dark = {"name": "prefers-color-scheme", "value": "dark"}
    send("Emulation.setEmulatedMedia", {"features": [dark]})
    yield page
    send("Emulation.clearDeviceMetricsOverride", {})
    send("Emulation.setTouchEmulationEnabled", {"enabled": False})
    send("Emulation.setEmulatedMedia", {"features": []})


@pytest.fixture(scope="module")
def tickets():
    return Samples(
        "texts",
        [f"{TOPICS[row % 4]} #{row}." for row in range(120)] + [""],
        [f"T-{row}" for row in range(121)],
        shown=pd.DataFrame({"channel": ["phone"] * 20 + ["mail"] * 101}),
        source="tickets.csv",
    )


@pytest.fixture(scope="module")
def report(tickets, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    return write_report(path, *made_up_results(tickets, CLUSTERS))


@pytest.mark.parametrize("kind", ["texts", "table"])
def test_users_text_stays_text(page, tmp_path, kind):
    shown = pd.DataFrame({MARKUP: [MARKUP] * 8})
    samples = Samples(
        kind,
        [MARKUP] * 8 if kind == "texts" else shown,
        [MARKUP + "\udc80", "__proto__", *(MARKUP + n for n in "234567")],
        np.array([MARKUP[:30]] * 8, object),
        notes=[MARKUP],
        shown=shown,
        source=MARKUP,
    )
    summary, assignment = made_up_results(samples, [0, 1] * 4, [MARKUP] * 2, [0, 0])
    summary.trust.caveats = (MARKUP,)
    page.open(write_report(tmp_path / "report.html", summary, assignment, MARKUP))
    page.search("<img class")
    page.click(node("1-0"), "[data-key=rename]")
    page.press("<img class=x>", Keys.ENTER)
    page.search("__proto__")
    page.click("#count button", ".item", "[data-key=move]", *pick(0))
    page.search("<img class")
    page.mouse(page.marked_dot(), "mouseMoved")
    for place in (".source", ".verdict", "#tree", "#list", "#sample", "#tip", "#notes", "#command"):
        assert MARKUP in page.texts(place)[0], place
    assert page.download(tmp_path) == {"rename": {"0": "<img class=x>"}, "move": {"__proto__": 0}}
    assert page.run("return [window.ran, document.images.length]") == [None, 0]
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    assert page.texts("#confusion td") == ["4", "4"]


def test_every_sample_is_reached_by_search_filters_and_pages(page, report):
    page.open(report)
    assert "tickets.csv" in page.chrome.title
    assert page.sizes() == SIZES
    seen = []
    for _ in range(3):
        seen += page.texts(".item .facts > bdi:first-of-type")
        page.click("#next-page")
    assert sorted(seen) == sorted(f"T-{row}" for row in range(121))

    assert page.search("BRULEE creme") == "30 found"
    assert page.texts(".item:first-child mark") == ["Crème", "brûlée"]
    assert page.sizes()["0-0"] == "30 of 60"
    assert page.search('"brulee creme"') == "0 found"
    assert page.search("(2+1) channel:phone") == "5 found"
    assert page.search("T-1") == "32 found"
    assert page.texts(".excerpt")[0] == "Crème brûlée #1."
    page.search("card")
    page.choose("#only", "outliers")
    assert sorted(page.texts(".excerpt")) == sorted(f"lost card #{r}." for r in range(10, 120, 20))
    page.choose("#confidence", "80-101")
    page.click("#list button", node("none"))
    assert page.texts(".excerpt") == ["empty"]
    page.click(".node[data-key='1-1'] .twisty", node("2-3"))
    assert sorted(page.texts(".excerpt")) == sorted(f"Crème brûlée #{r}." for r in range(5, 120, 8))


def test_the_tree_sorts_and_starts_at_any_level(page, report):
    page.open(report).choose("#tree-order", "best")
    assert page.texts(".node bdi")[1:7] == [
        *("Group 1", "Cluster 3", "space"),
        *("Group 0", "baking", "sport"),
    ]
    page.click("[data-key=level-1]")
    assert page.texts(".node .quality") == ["90%", "70%", "50%", "20%"]
    page.click("[data-key=level-2]")
    assert len(page.sizes()) == 8 + 2


def test_a_sample_leads_to_its_dot_and_back(page, report):
    page.open(report).search("T-77")
    page.click(".item", "[data-key=find]")
    dot = page.marked_dot()
    page.click("[aria-label='Close the sample']")
    page.search(" ")
    page.click(node("1-0"), ".item")
    page.run("moveCamera(FOUND_ZOOM, ...['x', 'y'].map((k) => listing[k][indexOf('T-77')]))")
    page.settle()
    page.mouse(dot, "mousePressed", "mouseReleased")
    assert page.texts("#sample .whole") == ["Crème brûlée #77."]
    assert page.texts(".item[aria-current] .excerpt") == ["Crème brûlée #77."]
    assert "baking" in page.find("#card h2").text


def test_edits_are_undone_kept_and_saved(page, report, tickets, tmp_path):
    page.open(report).click(node("1-3"), "[data-key=split]", "#question .primary")
    page.click(node("1-4"), "[data-key=split]")
    page.press("3", Keys.ENTER)
    page.search("T-119")
    page.click("#pick-all", "#move-picked", *pick(3), "#list button")
    page.click(node("1-1"), "[data-key=merge]", *pick(3))
    page.click(node("1-0"), "[data-key=merge]", *pick(1), "[data-key=rename]")
    page.press("Früh", Keys.ENTER)
    edited = {"all": "121", "0-0": "91", "1-0": "91", "0-1": "29", "1-4": "29", "none": "1"}
    assert page.sizes() == edited

    other = made_up_results(replace(tickets, source="other.csv"), CLUSTERS)
    assert page.open(write_report(tmp_path / "other.html", *other)).sizes() == SIZES
    assert page.open(report).sizes() == edited
    page.click(*["#undo"] * 6)
    assert page.sizes() == SIZES
    page.click(*["#redo"] * 6)
    assert page.download(tmp_path) == {
        "rename": {"0": "Früh"},
        "merge": [[0, 3, 1]],
        "split": {"4": 3},
        "move": {"T-119": 0},
    }
    assert page.find("#command").text == COMMAND


def test_the_keyboard_alone_edits_even_without_storage(page, tickets, tmp_path):
    path = write_report(tmp_path / "report.html", *made_up_results(tickets, CLUSTERS), None)
    block = "Object.defineProperty(window, 'localStorage', {get() { throw Error('denied') }})"
    added = page.chrome.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": block})
    page.open(path).chrome.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", added)
    page.press("/")
    page.press("#5.")
    page.press(Keys.ENTER)
    for keys in [Keys.ENTER, "m", Keys.SPACE, Keys.ENTER, Keys.ESCAPE]:
        page.press(keys)
    for _ in range(12):
        if page.run("return document.activeElement.matches('.node')"):
            break
        page.press(Keys.SHIFT, Keys.TAB)
    for keys in [Keys.DOWN, Keys.DOWN, Keys.F2, "Goals\n", Keys.F2, "Wrong\n", Keys.CONTROL + "z"]:
        page.press(keys)
    # In Python, a sample is named by its row.
    assert page.download(tmp_path) == {"rename": {"0": "Goals"}, "move": {"5": 0}}
    assert "previous=model, edits=" in page.find("#command").text


def test_taps_on_a_narrow_dark_screen(phone, report, tmp_path):
    phone.open(report)
    assert phone.run("return document.documentElement.scrollWidth") == 380
    assert phone.find("body").value_of_css_property("background-color") == "rgba(16, 19, 25, 1)"
    phone.tap(node("1-4"), ".item .excerpt", "[data-key=find]")
    name, dot = phone.find("#sample h2").text, phone.marked_dot()
    phone.tap("[aria-label='Close the sample']", dot)
    assert phone.find("#sample h2").text == name

    zoom, middle = phone.run("return camera.zoom"), phone.centre("#map")
    for kind, apart in ("touchStart", 30), ("touchMove", 60):
        phone.touch(kind, *({**middle, "x": middle["x"] + d} for d in (-apart, apart)))
    phone.touch("touchEnd")
    assert phone.run("return camera.zoom") == pytest.approx(2 * zoom)
    phone.tap("[data-key=move]", *pick(1), "[aria-label='Close the sample']")
    assert phone.download(tmp_path, phone.tap) == {"move": {name: 1}}


def test_edits_that_the_command_would_refuse_are_not_made(page, tmp_path):
    samples = Samples("texts", ["a", "b", "c", "d"], ["twice", "twice", "x", "y"])
    page.open(write_report(tmp_path / "report.html", *made_up_results(samples, [0, 0, 0, 1])))
    page.search("twice")
    page.click(".item")
    assert not page.find("[data-key=move]").is_enabled()
    page.search(" ")
    page.click(node("1-0"), "[data-key=split]")
    page.press("3", Keys.ENTER)
    page.click("#pick-all", "#move-picked", *pick(1))
    assert page.download(tmp_path) == {"split": {"0": 2}, "move": {"x": 1}}


ANY_CLUSTER = st.sampled_from([0, 1, 3, 4])
KEYS = st.lists(st.sampled_from(["T-0", "T-1", "T-2"]), max_size=2)
ACTIONS = st.one_of(
    st.fixed_dictionaries({"type": st.just(kind), "cluster": ANY_CLUSTER} | more)
    for kind, more in [
        ("rename", {"name": st.sampled_from(["", "a"])}),
        ("merge", {"others": st.lists(ANY_CLUSTER, max_size=2)}),
        ("unmerge", {}),
        ("split", {"parts": st.integers(1, 3)}),
        ("move", {"keys": KEYS, "cluster": ANY_CLUSTER | st.none()}),
    ]
)


def test_any_actions_give_a_valid_edits_file(page, report):
    page.open(report)

    @settings(max_examples=100)
    @given(st.lists(ACTIONS, min_size=4, max_size=12))
    def check(actions):
        edits = page.run("return JSON.parse(JSON.stringify(replay(arguments[0])))", actions)
        merges, splits = edits.get("merge", []), edits.get("split", {})
        merged = [cluster for merge in merges for cluster in merge]
        gone = {cluster for merge in merges for cluster in merge[1:]}
        assert len(merged) == len(set(merged)) and all(len(merge) > 1 for merge in merges)
        assert not set(map(int, splits)) & set(merged) and all(n > 1 for n in splits.values())
        assert not {*map(int, edits.get("rename", {})), *edits.get("move", {}).values()} & gone

    check()


def test_a_table_shows_its_columns_as_written_and_sorts_by_value(page, tmp_path):
    shown = pd.DataFrame({"pay": ["$1,200.50", "$90.00", "", "$300.00"], "plan": list("abab")})
    samples = Samples(
        "table",
        pd.DataFrame({"pay": [1200.5, 90, np.nan, 300]}),
        shown=shown,
        schema=(Column("pay", "number", "feature"), Column("plan", "category", "description")),
        original=shown.assign(secret="left out by the user"),
    )
    path = write_report(tmp_path / "report.html", *made_up_results(samples, [0, 0, 1, 1]))
    assert "left out by the user" not in path.read_text()
    page.open(path).click("[data-key=column-0]")
    assert page.texts("#list th")[1:] == ["row", "Cluster", "pay", "plan", "Confidence"]
    assert page.texts("td:nth-child(4)") == ["$90.00", "$300.00", "$1,200.50", ""]
    assert page.sizes()["1-4"] == "0"


def test_a_table_too_wide_says_what_it_left_out(page, tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "MAX_CELLS", 100)
    table = pd.DataFrame(np.arange(180).reshape(10, 18)).add_prefix("c")
    results = made_up_results(Samples("table", table, shown=table), [0] * 10, ["0"], [0])
    page.open(write_report(tmp_path / "report.html", *results))
    assert "All 18 columns are here for 2 rows" in page.find("#left-out").text
    assert page.texts("#list td").count("…") == 8 * 10


def test_a_photo_opens_from_its_own_file_while_that_is_at_hand(page, tmp_path):
    files = [tmp_path / "my photos" / f"#{row} <b>%41?.png" for row in range(5)]
    files[0].parent.mkdir()
    for file in files[:4]:
        Image.new("RGB", (600, 300), "red").save(file)
    files[4].write_text("damaged")
    samples = Samples("images", ImageFiles(files), [file.name for file in files], files=files)
    results = made_up_results(samples, [0, 0, 1, 1, -1])
    page.open(write_report(tmp_path / "run" / "report.html", *results))
    width = "return document.querySelector('#sample img').naturalWidth"
    page.search("#1")
    page.click(".item")
    assert page.wait_for(lambda: page.run(width) == 600)

    files[2].unlink()
    page.search("#2")
    page.click(".item")
    assert "ERR_FILE_NOT_FOUND" in str(page.wait_for(lambda: page.chrome.get_log("browser")))
    assert page.run(width) == 224


def test_the_saved_edits_correct_the_model(page, tmp_path, monkeypatch):
    X = blobs([40, 30, 20, 10])[0]
    model = quick(4).fit(X)
    model.report(tmp_path / "report.html", X)
    level, row = model.summary_.answer_level, int(np.flatnonzero(model.labels_ == 0)[0])
    page.open(tmp_path / "report.html").search(str(row))
    page.click(".item", "[data-key=move]", *pick(1))
    page.click(node(f"{level}-2"), "[data-key=merge]", *pick(3), "[data-key=rename]")
    page.press("Small", Keys.ENTER)
    page.click(node(f"{level}-0"), "[data-key=split]")
    page.press("2", Keys.ENTER)
    page.download(tmp_path)

    monkeypatch.chdir(tmp_path)
    names = {"model": model, "X": X}
    exec(page.texts("#command")[0], names)
    before, after = model.labels_, names["corrected"].labels_
    assert names["corrected"].summary_.names[2] == "Small"
    assert set(after[before >= 2]) == {2}
    assert set(after[before == 1]) == {after[row]} == {1}
    assert set(np.delete(after, row)[np.delete(before, row) == 0]) == {0, 4}
