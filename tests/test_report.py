"""The report, in a real browser."""

import os
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from selenium import webdriver

from kingdra_tf.data.in_memory import as_samples
from tests.helpers import blobs, quick, shapes, texts

ATTACK = "</script><script>window.hacked=1</script><img src=x onerror=window.hacked=1>"
QUIET = "headless disable-gpu disable-quic no-first-run disable-background-networking"
QUIET += " disable-component-update disable-sync window-size=1280,1400"


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in QUIET.split() + ["no-sandbox"] * as_root:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def open_and_point(browser, model, data, path):
    """Opens the report, puts the pointer on the first dot, and returns the tooltip."""
    model.report(path, data)
    browser.get(path.as_uri())
    offset = browser.execute_script(
        "const [x, y] = place(points[0]);"
        "return [x - canvas.clientWidth / 2, y - canvas.clientHeight / 2]"
    )
    canvas = browser.find_element("id", "map")
    webdriver.ActionChains(browser).move_to_element_with_offset(
        canvas, *map(round, offset)
    ).perform()
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    return browser.find_element("id", "tip")


def test_texts_stay_text(browser, tmp_path):
    documents, labels = texts(90)
    samples = replace(as_samples([f"{ATTACK} {text}" for text in documents]), ids=[ATTACK] * 90)
    model = quick(3, encoder="lexical").fit(samples, known_labels={0: ATTACK})
    labelled = replace(
        samples, labels=pd.Series(labels).map({0: ATTACK, 1: "b", 2: "c"}).to_numpy()
    )
    assert ATTACK in open_and_point(browser, model, labelled, tmp_path / "report.html").text
    assert browser.execute_script("return window.hacked") is None
    assert sum(int(cell.text or 0) for cell in browser.find_elements("tag name", "td")) == 90


def test_images_show_thumbnails_and_a_click_opens_the_cluster(browser, tmp_path):
    images = shapes(60)[0]
    tip = open_and_point(browser, quick(3).fit(images), images, tmp_path / "report.html")
    assert tip.find_element("tag name", "img").get_property("naturalWidth") == 28
    webdriver.ActionChains(browser).click().perform()
    card = browser.find_element("css selector", "article:target")
    assert len(card.find_elements("tag name", "img")) == 12
    assert "20 samples" in card.text and "nearest: Cluster" in card.text


def test_table_names_the_columns_that_set_a_cluster_apart(browser, tmp_path):
    rows, labels = blobs([60, 40], width=1, spread=0)
    table = pd.DataFrame({"income": 30_000 + 50_000 * labels + 900 * rows[:, 0]})
    assert (
        "income"
        in open_and_point(browser, quick(2).fit(table), table, tmp_path / "report.html").text
    )
    assert [t.text[:8] for t in browser.find_elements("class name", "traits")] == [
        "income ↓",
        "income ↑",
    ]
    assert "The groups are clear" in browser.find_element("class name", "verdict").text
