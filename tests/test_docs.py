import re

from kingdra_tf.main import FLAGS
from tests.helpers import ROOT


def test_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("python.md", "serving.md"))
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", pages, re.DOTALL)), names)
    assert len(set(names["clusters"])) == 10


def test_every_flag_is_documented():
    page = (ROOT / "docs" / "flags.md").read_text()
    assert {name for name in FLAGS if f"`--{name}`" not in page} == {"help", "h"}
