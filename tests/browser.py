"""A real browser for the report's tests, and results made up for it to show."""

import json
import os
import shutil
from dataclasses import fields
from types import SimpleNamespace

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from kingdra_tf.model.results import Assignment, Level, Summary
from kingdra_tf.outputs.report import page

QUIET = "headless disable-gpu disable-quic no-first-run disable-background-networking"
QUIET += " disable-component-update disable-sync window-size=1400,1000"
COMMAND = "kingdra --input=tickets.csv --previous=run/model --edits=edits.json"
# Cluster 2 is retired. Clusters 0 and 1 share a broad group, and each cluster has two finer parts.
NAMES, PARENTS, QUALITY = ["sport", "baking", "2", "3", "space"], [0, 0, -1, 1, 1], [5, 9, 0, 7, 2]


def made_up_results(samples, clusters, names=NAMES, parents=PARENTS):
    """A summary of three levels and its assignment. Every tenth row is a doubtful outlier."""
    clusters, rows, count = np.asarray(clusters), np.arange(len(clusters)), len(names)

    def level(names, parents):
        quality = [QUALITY[i % len(QUALITY)] / 10 for i in range(len(names))]
        sizes = [int(parent >= 0 or max(parents) < 0) for parent in parents]
        return Level(names, parents, sizes, quality, [[f"{name} trait"] for name in names])

    broad = max(parents) + 1
    fine = [i // 2 if parents[i // 2] >= 0 else -1 for i in range(2 * count)]
    known = {
        "levels": [
            level([str(i) for i in range(broad)], [-1] * broad),
            level(names, parents),
            level([str(i) for i in range(2 * count)], fine),
        ],
        "answer_level": 1,
        "nearest": [1, 0, *[-1] * count][:count],
        "retired": [i for i, parent in enumerate(parents) if parent < 0],
        "features": "made up",
        "settings": {"seed": 0},
        "trust": SimpleNamespace(verdict="Clear.", level="clear", score=0.9, caveats=()),
    }
    summary = Summary(**{field.name: [] for field in fields(Summary)} | known)
    rng = np.random.default_rng(0)
    vectors = 9 * rng.normal(size=(count, 6))[clusters] + rng.normal(size=(len(rows), 6))
    levels = np.stack([np.array(parents)[clusters], clusters, 2 * clusters + rows // 4 % 2], 1)
    confidence = np.where(rows % 10 == 0, 0.3, 0.95)
    vectors[clusters < 0], levels[clusters < 0], confidence[clusters < 0] = np.nan, -1, 0
    outliers = (rows % 10 == 0) & (clusters >= 0)
    vectors = vectors.astype(np.float32)
    return summary, Assignment(samples, vectors, clusters, confidence, levels, confidence, outliers)


def write_report(path, summary, assignment, command=COMMAND):
    page.write(path, SimpleNamespace(scaler=None), summary, assignment, command)
    return path


def start_chromium():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in QUIET.split() + ["no-sandbox"] * as_root:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    """What a user does with a report."""

    def __init__(self, chrome):
        self.chrome, self.run = chrome, chrome.execute_script

    def open(self, path):
        self.chrome.get(path.as_uri())
        return self

    def find(self, selector):
        return self.chrome.find_element("css selector", selector)

    def texts(self, selector):
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.run(f"return {found}.map((e) => e.textContent.toWellFormed())", selector)

    def centre(self, selector):
        """Scrolls to the element, and gives a point where nothing covers it."""
        return self.run(
            "const target = document.querySelector(arguments[0]);"
            "target.scrollIntoView({block: 'nearest'});"
            "const box = target.getBoundingClientRect();"
            "const [x, y] = [box.left + Math.min(box.width / 2, 150), box.top + box.height / 2];"
            "if (!target.contains(document.elementFromPoint(x, y))) throw Error('covered');"
            "return {x, y}",
            selector,
        )

    def mouse(self, point, *events):
        for kind in events:
            button = {} if kind == "mouseMoved" else {"button": "left", "clickCount": 1}
            self.chrome.execute_cdp_cmd("Input.dispatchMouseEvent", point | button | {"type": kind})

    def click(self, *selectors):
        for selector in selectors:
            self.mouse(self.centre(selector), "mousePressed", "mouseReleased")

    def touch(self, kind, *points):
        self.chrome.execute_cdp_cmd(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)}
        )

    def tap(self, *targets):
        for target in targets:
            self.touch("touchStart", self.centre(target) if isinstance(target, str) else target)
            self.touch("touchEnd")
            self.settle()

    def press(self, *keys):
        self.chrome.switch_to.active_element.send_keys(*keys)

    def search(self, query):
        self.run("document.getElementById('search').select()")
        self.chrome.execute_cdp_cmd("Input.insertText", {"text": query})
        return self.find("#count").text

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)

    def settle(self):
        """Waits until the map is drawn."""
        self.chrome.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def marked_dot(self):
        """Where the open sample's dot is."""
        self.settle()
        return self.run(
            "const box = document.getElementById('marker').getBoundingClientRect();"
            "return {x: box.left + box.width / 2, y: box.top + box.height / 2}"
        )

    def sizes(self):
        """The size that the tree shows for each group, by its level and number."""
        return self.run(
            "return Object.fromEntries([...document.querySelectorAll('.node')]"
            ".map((row) => [row.dataset.key, row.querySelector('.size').textContent]))"
        )

    def wait_for(self, condition):
        return WebDriverWait(self.chrome, 20, 0.02).until(lambda _: condition())

    def download(self, folder, press=None):
        """The content of the saved edits file."""
        behaviour = {"behavior": "allow", "downloadPath": str(folder)}
        self.chrome.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        (press or self.click)("#review", "#save")
        file = folder / "edits.json"
        self.wait_for(lambda: file.exists() and file.stat().st_size)
        return json.loads(file.read_text(encoding="utf-8"))
