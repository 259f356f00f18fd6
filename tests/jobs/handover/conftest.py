from pathlib import Path

import pytest

import clinsift


@pytest.fixture(scope="session")
def handover_examples():
    return Path(__file__).parents[3] / "examples" / "handover"


@pytest.fixture(scope="session")
def handover(_no_installed_terms):
    extractor = clinsift.load("handover").trained().extractor
    return lambda text, id="note": extractor.extract([clinsift.Document(id, text)])[0]


@pytest.fixture(scope="session")
def forms(handover):
    """Return each patient's values by heading. One that needs review ends in a question mark."""

    def fill(text):
        result = handover(text)
        return [
            {
                field.heading: [value.value + "?" * value.needs_review for value in record.fields[field.tag]]
                for field in result.form.fields
                if field.tag in record.fields
            }
            for record in result.records
        ]

    return fill
