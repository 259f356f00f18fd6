import os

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
