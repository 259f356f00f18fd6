import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import clinsift

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _no_installed_terms(tmp_path_factory):
    """Keep the term lists of whoever runs the tests out of them."""
    os.environ["CLINSIFT_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def model(_no_installed_terms):
    return clinsift.load("medications")


@pytest.fixture(scope="session")
def records(model):
    """Return the JSON records of a text."""
    return lambda text: clinsift.to_json(model.extract(text))["records"]


@pytest.fixture(scope="session")
def run():
    """Run the command line in a process of its own."""

    def run_command(*arguments, stdin="", expect=0, **environment):
        command = [sys.executable, "-c", "from clinsift.cli.main import main; main()", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | environment)
        assert done.returncode == expect, done.stderr
        return done

    return run_command


@pytest.fixture(scope="session")
def tiny_gold():
    return clinsift.read(Path(__file__).parents[1] / "examples" / "annotated")


@pytest.fixture(scope="session")
def tiny_model_file(tiny_gold, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.model"
    clinsift.train("medications", tiny_gold).save(path)
    return path
