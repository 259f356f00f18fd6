"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "CHANGELOG.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    """A `sh` or `python` block runs as it stands. One that needs the user's own files or never ends is `text`."""
    blocks = re.findall(r"(?s)```(sh|python)\n(.*?)```", text_of(page))
    return [(kind, code) for kind, code in blocks if not code.startswith("python3 -m venv")]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)))
def test_commands_succeed_and_python_prints_what_its_comments_say(run, page, tmp_path, monkeypatch):
    if page.endswith("spark.md") and not (os.environ.get("CI") or (find_spec("pyspark") and shutil.which("java"))):
        pytest.skip("needs PySpark and Java")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "tests" / "data" / "reviews-1.db", tmp_path / "reviews.db")
    monkeypatch.chdir(tmp_path)
    settings = {"CLINSIFT_HOME": tmp_path, "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    for kind, code in examples(page):
        if kind == "python":
            done = subprocess.run([sys.executable, "-X", "utf8", "-c", code], capture_output=True, encoding="utf-8")
            assert done.returncode == 0, done.stderr
            assert done.stdout.splitlines() == re.findall(r"print\(.*  # (.*)", code)
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            assert program == "clinsift"
            run(*arguments)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target))
            assert anchor in [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings], file
