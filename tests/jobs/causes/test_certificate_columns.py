"""The columns that stand beside a certificate's lines."""

import pytest

import clinsift


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    model, path = clinsift.load("causes", lang="en"), tmp_path_factory.mktemp("columns") / "deaths.csv"

    def code(header, row):
        path.write_text(f"{header}\n{row}\n", encoding="utf-8")
        (result,) = model.extract_many(clinsift.read_documents(path, job="causes"))
        return result.records[0]

    return code


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Ia,Interval Ia,Ib,Interval Ib", "Pneumonia,3 days,Stroke,5 years", "I69.4"),
        ("Ia,Duration,Ib,Duration", "Pneumonia,3 days,Stroke,5 years", "I69.4"),
        ("Ia,Ib,interval_a,interval_b", "Pneumonia,Stroke,sudden,2 days", "I64"),
        ("age,age_unit,Ia", "3,days,Pneumonia", "P23.9"),
        ("Decedent Age,Ia", "5 days,Sepsis", "P36.9"),
        ("Ia,MOD", "Hanging,Suicide", "X70"),
        ("COD_1A,COD_1B,COD_2", "Sepsis,Pneumonia,Gout", "J18.9"),
        ("Ia,Underlying cause,Cause code", "Pneumonia,J18.9,respiratory", "J18.9"),
        ("Ia,Ib,Underlying cause", "Sepsis,Pneumonia,pneumonia", "J18.9"),
    ],
)
def test_they_are_read(coded, header, row, expected):
    record = coded(header, row)
    assert (record.underlying.code, record.review) == (expected, ())


@pytest.mark.parametrize("heading", ["Antecedent cause", "Underlying cause", "Other conditions present"])
def test_a_cause_on_no_line_is_flagged(coded, heading):
    record = coded(f"Ia,{heading}", "Sepsis,Lung cancer")
    assert record.needs_review
    assert heading.split()[0].lower() in record.review[0].lower()


@pytest.mark.parametrize(
    ("heading", "cell", "reason"),
    [
        ("Verdict", "Suicide", "the manner"),
        ("ME manner code", "3", "the manner"),
        ("Lived", "5 days", "the age"),
        ("AgeInDays", "5", "the age"),
        ("Diagnosis 2", "Lung cancer", "a cause"),
        ("Диагноз", "рак желудка", "a cause"),
        ("Extra", "C34.9", "a cause"),
        ("Narrative", "He fell down the stairs", "a cause"),
    ],
)
def test_a_box_or_a_cause_under_an_unknown_heading_is_flagged(coded, heading, cell, reason):
    with pytest.warns(UserWarning, match=f"not read: {heading}"):
        (doubt,) = coded(f"Ia,{heading}", f"Sepsis,{cell}").review
    assert doubt.startswith(reason)
    assert heading in doubt


def test_other_columns_are_only_named(coded):
    with pytest.warns(UserWarning, match="not read: Name, State, Stage, Verdict"):
        record = coded(
            "Ia,Manner,Name,State,Stage,Type,Verdict",
            "Gunshot wound of head,Suicide,Ann Day,MI,2,Gunshot injury,suicide",
        )
    assert (record.underlying.code, record.review) == ("X74", ())


def test_a_list_in_another_column_is_passed_over(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    table = pytest.importorskip("pyarrow").table({"Case No": ["24-7"], "Ia": ["Sepsis"], "tags": [["a"]]})
    parquet.write_table(table, tmp_path / "deaths.parquet")
    (document,) = clinsift.read_documents(tmp_path / "deaths.parquet", job="causes")
    assert (document.id, document.text) == ("24-7", "Sepsis")


@pytest.mark.parametrize(
    ("row", "expected", "is_flagged"),
    [
        ("Lung cancer,natural,Cancer,", "C34.9", False),
        ("Pneumonia,natural,Cancer,", "J18.9", True),
        ("Hanging,suicide,Asphyxia,", "X70", False),
        ("Head injury,accident,Blunt trauma,", "X59.9", False),
        ("Hip fracture,accident,Falls,", "W19", False),
        ("Hip fracture,accident,Fall,Ladder", "W11", False),
        ("Gunshot wound of chest,homicide,Firearm,Handgun", "X93", False),
        ("Remote gunshot wound of chest,homicide,Firearm,", "Y87.1", False),
        ("Chest injuries,accident,Motor vehicle - driver,Car/SUV", "V49.9", False),
        ("Chest injuries,accident,Motor vehicle - driver,Motorcycle", "V29.9", False),
        ("Carbon monoxide poisoning,suicide,Gas (non-fire),", "X67.4", False),
        ("Stab wound of chest,homicide,Firearm,", "X99", True),
        ("Lung cancer,natural,Falls,", "C34.9", True),
    ],
)
def test_an_offices_own_class_tells_how_the_injury_occurred(coded, row, expected, is_flagged):
    record = coded("Ia,Manner,Injury type,Injury subtype", row)
    assert (record.underlying.code, record.needs_review) == (expected, is_flagged), record.review


def test_a_class_does_not_replace_an_account(coded):
    record = coded("Ia,Manner,How injury occurred,Category", "Head injury,accident,Fell from a roof,Falls")
    assert (record.underlying.code, record.review) == ("W13", ())


def test_a_weapon_adds_to_an_account(coded):
    record = coded("Ia,Manner,How injury occurred,Weapon", "Gunshot wound of chest,homicide,Shot by another,9mm pistol")
    assert (record.underlying.code, record.review) == ("X93", ())


def test_a_place_or_a_job_is_not_taken_for_a_mechanism(coded):
    with pytest.warns(UserWarning, match="not read: City, Occupation"):
        record = coded("Ia,Manner,City,Occupation", "Head injury,accident,Fall River,Bus driver")
    assert (record.underlying.code, record.needs_review) == ("X59.9", True)


@pytest.mark.parametrize(
    ("header", "row", "is_flagged"),
    [
        ("id,line,text", "1,Ib,Pneumonia", True),
        ("id,age,sex,Ia", ",,,Pneumonia", True),
        ("id,age,sex,Ia", ",70,M,Pneumonia", False),
    ],
)
def test_a_row_that_may_be_one_line_of_a_certificate_is_flagged(coded, header, row, is_flagged):
    assert coded(header, row).needs_review == is_flagged


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("id,age,Ia\n1,70,Sepsis\n,,Stroke\n2,80,Stroke", [True, True, False]),
        ("id,Ia\n1,Stroke\n2,Sepsis\n2,Pneumonia", [False, True, True]),
        ("age,sex,Ia\n70,M,Sepsis\n,,Pneumonia", [True, True]),
        ("id,age,Ia\n1,70,Sepsis\n,80,Stroke", [False, False]),
        ("age,Ia\n70,Sepsis\n,Stroke", [False, False]),
    ],
)
def test_a_row_that_the_next_continues_is_flagged_with_it(tmp_path, causes_model, table, flags):
    (tmp_path / "deaths.csv").write_text(table + "\n", encoding="utf-8")
    results = causes_model("en").extract_many(clinsift.read_documents(tmp_path / "deaths.csv", job="causes"))
    assert [result.records[0].needs_review for result in results] == flags
