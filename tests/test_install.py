"""The package as users get it, run away from this checkout."""

import os
import shutil
import subprocess

import pytest

from tests.helpers import ROOT, python, results


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_command_clusters_the_digits(source, tmp_path):
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "kingdra_tf", copy / "kingdra_tf")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "git":
        commit = "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a"
        subprocess.run(commit, shell=True, check=True, cwd=copy)
        target = f"git+{copy.as_uri()}"
    else:
        assert python("-m", "pip", "wheel", "--no-deps", copy, cwd=tmp_path).returncode == 0
        (target,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    installed = python("-m", "pip", "install", "--no-deps", f"--target={site}", target)
    assert installed.returncode == 0, installed.stderr
    shutil.rmtree(copy)
    flags = "--dataset=digits", "--members=1", "--rounds=0", "--output_dir=out"
    environment = os.environ | {"PYTHONPATH": str(site)}
    subprocess.run([site / "bin/kingdra", *flags], check=True, cwd=tmp_path, env=environment)
    assert results(tmp_path / "out")[1]["accuracy"] > 0.85
    assert "Cluster 9" in (tmp_path / "out/report.html").read_text()
