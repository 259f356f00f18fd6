import shutil

import pytest

import clinsift
from clinsift.lang import Language, get_language


@pytest.mark.parametrize(
    ("job", "table", "absent", "text"),
    [
        (
            "medications",
            "words.tsv",
            {"drug_leads", "sentence_openers", "manner_verbs", "habitual", "per"},
            "WAS GIVEN WARFARIN 5 MG NIGHTLY BY MOUTH. NO ASPIRIN.",
        ),
        (
            "handover",
            "handover/words.tsv",
            {"contrasts", "whereabouts", "saturations", "litres"},
            "Bed 4, Ann Lee, 80, under Dr Patel, is allergic to codeine. She is on 2 litres of oxygen.",
        ),
    ],
)
def test_a_language_folder_may_leave_lists_out(tmp_path, job, table, absent, text):
    folder = shutil.copytree(get_language("en").folder, tmp_path / "en")
    rows = (folder / table).read_text(encoding="utf-8").splitlines(keepends=True)
    (folder / table).write_text("".join(row for row in rows if row.split("\t")[0] not in absent), encoding="utf-8")
    own = clinsift.load(job, lang=Language("en", folder)).extract(text)
    assert len(own.records) == len(clinsift.load(job).extract(text).records) > 0


def test_a_list_that_the_causes_job_needs_is_asked_for_by_name(tmp_path):
    folder = shutil.copytree(get_language("fr").folder, tmp_path / "fr")
    table = folder / "causes/words.tsv"
    rows = table.read_text(encoding="utf-8").splitlines(keepends=True)
    table.write_text("".join(row for row in rows if not row.startswith("cancer\t")), encoding="utf-8")
    with pytest.raises(clinsift.ClinsiftError, match="needs a word in the list cancer"):
        clinsift.load("causes", lang=Language("fr", folder))


def test_the_word_vectors_of_the_handover_job_are_asked_for_by_name(tmp_path):
    folder = shutil.copytree(get_language("en").folder, tmp_path / "en", ignore=shutil.ignore_patterns("vectors.zip"))
    with pytest.raises(clinsift.ClinsiftError, match=r"vectors\.zip: is missing"):
        clinsift.load("handover", lang=Language("en", folder))
