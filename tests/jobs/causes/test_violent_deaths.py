import pytest

import clinsift
from clinsift.jobs.causes.fields import age, answer, interval


def codes_of(record):
    return " ".join(cause.code or "?" for line in record.lines for cause in line.causes)


@pytest.mark.parametrize(
    ("text", "codes", "underlying", "drugs"),
    [
        ("Acute cocaine intoxication, accidental", "T40.5 X42", "X42", "cocaine"),
        ("Acute alcohol intoxication", "T51.9", "X45", "alcohol"),
        ("Accidental poisoning by heroin and diazepam", "T40.1 T42.4 X44", "X44", "heroin diazepam"),
        ("mixed drug (acetyl fentanyl, U-47700) toxicity", "T40.4 T40.4", "X42", "acetylfentanyl u-47700"),
        ("Xanax and Percocet overdose", "T42.4 T40.2 T39.1", "X44", "alprazolam oxycodone acetaminophen"),
        ("toxic effects of benzoylecgonine and 6-MAM", "T40.5 T40.1", "X42", "cocaine heroin"),
        ("thiofentanyl and quetiapin toxicity", "T40.4 T43.5", "X44", "thiofentanyl quetiapine"),
        ("fentanyl toxicity, chronic alcohol abuse", "T40.4 F10.1", "X42", "fentanyl"),
        ("fentanyl toxicity, no cocaine", "T40.4", "X42", "fentanyl"),
        ("cocaine and heroin abuse", "F14.1 F11.1", "F14.1", ""),
        ("intoxication volontaire au Doliprane et à l'alcool", "T39.1 T51.9 X60", "X60", "acetaminophen alcohol"),
        ("intoxication alcoolique chronique", "F10.2", "F10.2", ""),
        ("острое отравление метадоном и этанолом", "T40.3 T51.0", "X42", "methadone ethanol"),
        ("отравление амитриптилином", "T43.0", "X41", "amitriptyline"),
    ],
)  # fmt: skip
def test_each_drug_is_a_cause(coded, text, codes, underlying, drugs):
    record = coded(text)
    assert (codes_of(record), record.underlying.code, " ".join(record.drugs)) == (codes, underlying, drugs)


def test_an_unknown_substance_is_flagged_and_a_treatment_is_no_poison(coded):
    assert coded("heroin, zorbex and cocaine toxicity", manner="accident").needs_review
    record = coded("fentanyl toxicity", part2="on warfarin", manner="accident")
    assert (record.underlying.code, record.drugs) == ("X42", ("fentanyl",))


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Gunshot wound of torso", "T09.1 W34"),
        ("stab wounds of the neck, chest and left thigh", "S11.9 W26.0 S21.9 S71.1"),
        ("blunt force injuries of head, torso", "S09.9 T09.9"),
        ("vertebral (C2) fracture", "S12.1"),
        ("pathological fracture of the humerus", "M84.4"),
        ("plaie du cou par arme blanche", "S11.9 W26.0"),
        ("огнестрельное ранение живота", "S31.8 W34"),
        ("Motorcycle collision with car", "V23.9"),
        ("passenger in a van that struck a pole", "V57.6"),
        ("cyclist hit by bus", "V14.4"),
        ("conducteur de voiture contre un poteau", "V47.5"),
        ("front seat passenger in a car that struck a wall", "V47.6"),
        ("late effects of head injury", "T90.9"),
        ("polysubstance overdose", "T50.9"),
        ("fall from roof", "W13"),
        ("car crash 20 years ago", "Y85.0"),
        ("remote gunshot wound of head", "T90.1 Y86"),
    ],
)
def test_injuries_are_put_together_from_their_parts(coded, text, codes):
    assert codes_of(coded(text)) == codes


@pytest.mark.parametrize(
    ("lines", "manner", "injury", "underlying"),
    [
        ("Asphyxia", "Suicide", "Hanged self", "X70"),
        ("Asphyxia", "HOMICIDE", "", "X91"),
        ("Gunshot wound of head", "Homicide", "", "X95"),
        ("Gunshot wound of head", "suicide", "Shot himself with a rifle", "X73"),
        ("Gunshot wound of head", "", "Shot by another person", "X95"),
        ("Gunshot wound of head", "Could not be determined", "", "Y24"),
        ("Multiple injuries", "Accident", "Driver of a car that left the road and hit a tree", "V47.5"),
        ("Multiple injuries", "Suicide", "Jumped in front of a train", "X81"),
        ("Subdural hemorrhage", "Accident", "Fell down the stairs at home", "W10"),
        ("Drug overdose", "Suicide", "Took her own amitriptyline", "X61"),
        ("Anoxic brain injury", "Accident", "Found submerged in a swimming pool", "W67"),
        ("Heart failure;cocaine toxicity", "accident", "", "X42"),
        ("T71", "suicide", "", "X70"),
        ("Polytraumatisme", "Accidentelle", "Piéton renversé par un camion", "V04.1"),
        ("Asphyxie", "Suicide", "S'est pendu dans son garage", "X70"),
        ("Механическая асфиксия", "Самоубийство", "повесился", "X70"),
        ("Колото-резаное ранение груди", "убийство", "", "X99"),
        ("Myocardial infarction", "Natural causes", "N/A", "I21.9"),
    ],
)
def test_manner_and_account_settle_the_external_cause(coded, lines, manner, injury, underlying):
    first, _, part2 = lines.partition(";")
    record = coded(first, part2=part2, manner=manner, injury=injury)
    assert (record.underlying.code, record.review) == (underlying, ())


@pytest.mark.parametrize(
    ("text", "boxes", "underlying", "reason"),
    [
        ("Lung cancer", {"manner": "homicide"}, "C34.9", "is not an external cause"),
        ("Heroin toxicity", {"manner": "natural"}, "X42", "is an external cause"),
        ("Accidental drowning", {"manner": "suicide"}, "X71", "says accident"),
        ("Anoxic encephalopathy", {"manner": "suicide"}, "X84", "no injury is reported"),
        ("Heroin toxicity", {"manner": "pending"}, "X42", "pending"),
        ("Heroin toxicity", {"manner": "non-natural"}, "X42", "manner cannot be read"),
        ("Stab wound of chest", {"manner": "homicide", "injury": "Shot by a neighbour"}, "X99", "does not fit"),
        ("Head injury", {"manner": "accident", "injury": "Mishap with a zorb"}, "X59.9", "not understood"),
        ("Pulmonary embolism", {"pregnancy": "Pregnant at time of death", "sex": "F"}, "O88.2", "maternal"),
        ("Pulmonary embolism", {"pregnancy": "yes", "sex": "M"}, "I26.9", "does not fit the sex"),
    ],
)
def test_contradictions_are_flagged(coded, text, boxes, underlying, reason):
    record = coded(text, **boxes)
    assert record.underlying.code == underlying
    assert any(reason in doubt for doubt in record.review)


def test_intervals_date_a_cause_and_test_a_sequence(coded):
    assert coded("AVC", **{"interval 0": "10 years"}).underlying.code == "I69.4"
    assert coded("Pneumonia", "Stroke", **{"interval 0": "3 days", "interval 1": "2 weeks"}).underlying.code == "I64"
    for record in (
        coded("Cirrhosis", "Hepatitis B", **{"interval 0": "10 years", "interval 1": "2 weeks"}),
        coded("Cirrhosis (10 years)", "Hepatitis B, 2 weeks"),
    ):
        assert record.underlying.code == "K74.6"
        assert any("began after" in doubt for doubt in record.review)


@pytest.mark.parametrize(
    ("text", "codes", "is_flagged"),
    [
        ("I63.9, I10", "I63.9 I10", False),
        ("*J189*I10X", "J18.9 I10", False),
        ("i21.9", "I21.9", False),
        ("С34.9", "C34.9", False),
        ("B59", "B48.5", False),
        ("Pneumonia (J18.0), gout", "J18.0 M10.9", False),
        ("Pneumonia (I21.9)", "J18.9 I21.9", True),
        ("T12 fracture", "S22.0", False),
        ("R08.2", "?", True),
        ("J18.7", "J18.9", True),
    ],
)
def test_a_line_may_hold_codes(coded, text, codes, is_flagged):
    record = coded(text)
    assert (codes_of(record), any(cause.needs_review for cause in record.lines[0].causes)) == (codes, is_flagged)


def test_due_to_orders_codes_too(coded):
    assert coded("J18.9 due to I63.9").underlying.rules[0] == "SP3"


def test_boxes_are_read_in_every_language():
    assert age("2 months 12 days") == pytest.approx(0.2, abs=0.01)
    assert (age("38 Years"), age("80 ans"), age("-3"), age("old")) == (38, 80, None, None)
    assert {answer("manner", text) for text in ("ACCIDENT", "Mort accidentelle", "Несчастный случай")} == {"accident"}
    assert [round(interval(text).shortest * 365) for text in ("2-3 days", "1 an", "an hour", "<1 год")] == [
        2,
        365,
        0,
        0,
    ]
    assert interval("2") is None


def test_an_examiners_table_loads_as_it_is_and_is_summed_up(tmp_path, causes_model):
    table = tmp_path / "deaths.csv"
    table.write_text(
        "Age,Gender,Manner of Death,Primary Cause,Primary Cause Line B,Secondary Cause,Gun Related\n"
        '41,Male,ACCIDENT,"FENTANYL, HEROIN TOXICITY",,OBESITY,\n70,Female,NATURAL,SEPSIS,PNEUMONIA,OBESITY,\n'
    )
    results = list(causes_model("en").extract_many(clinsift.read_documents(table, job="causes")))
    assert [(own.records[0].underlying.code, own.records[0].review) for own in results[:1]] == [("X42", ())]
    clinsift.write(results, tmp_path / "summary.csv", format="summary-csv", job="causes")
    rows = [row.split(",") for row in (tmp_path / "summary.csv").read_text("utf-8-sig").splitlines()]
    counts = {(row[0], row[1]): row[-2] for row in rows if row[-4:-2] == ["all", "all"]}
    assert counts.items() >= {("manner", "accident"): "1", ("drug", "heroin"): "1", ("mention", "E66"): "2"}.items()


def test_coded_lines_with_an_official_cause_are_gold(tmp_path):
    table = tmp_path / "deaths.csv"
    table.write_text(
        'year,age,sex,Ia,Ib,Ic,Id,II,underlying\n2016,80,F,J18.9,"I63.9, I10",,,,I63.9\n2016,5,M,R99,,,,,A09\n'
    )
    assert "50.0" in str(clinsift.evaluate("causes", clinsift.read(table, job="causes")))


@pytest.mark.parametrize(
    ("line", "injury", "expected", "is_flagged"),
    [
        ("Head injury", "Fell from a tree while pruning it", "W14", False),
        ("Head injury", "Falls; From bed", "W06", False),
        ("Head injury", "A tree fell on him while he was logging", "W20", True),
        ("Head injury", "Fell and struck her head on the table", "W08", True),
        ("Hip fracture", "Found next to her bed, presumed fall", "W06", True),
        ("Hip fracture", "Fell getting out of the car", "W19", True),
        ("Polytraumatisme", "Chute d'un arbre sur sa voiture", "W20", True),
        ("Polytraumatisme", "Chute d'un arbre", "W14", True),
        ("Polytraumatisme", "Tombé d'un arbre", "W14", False),
        ("Head injury", "Hurt by a falling tree", "W20", True),
        ("Drowning", "Slipped and fell into the canal", "W70", False),
        ("Drowning in river", "Fell into the river", "W70", False),
        ("Drowning", "Fell into the swimming pool and drowned", "W68", False),
        ("Drowning", "Fell from the roof", "W74", False),
        ("Утопление", "Провалился под лед", "W70", False),
        ("Утопление", "Упал с лодки в реку", "V92.9", False),
        ("Carbon monoxide poisoning", "Ran a generator in the cellar", "X47.0", False),
        ("Intoxication au monoxyde de carbone", "Moteur en marche dans le garage", "X47.0", False),
        ("Head injury", "Fell from the bed and hit the floor", "W06", True),
        pytest.param("Head injury", "Fell. " * 400, "W19", True, id="too long"),
        ("Multiple injuries", "Car overturned, driver", "V48.5", False),
        ("Multiple injuries", "Car and truck collision", "V44.9", True),
        ("Multiple injuries", "Train crash", "V81.9", True),
        ("Multiple injuries", "Car crashed, then he was shot", "W34", True),
        ("Liver laceration", "Kicked by a horse", "W55", False),
    ],
)
def test_an_account_is_right_or_flagged(coded, line, injury, expected, is_flagged):
    record = coded(line, manner="accident", injury=injury)
    assert (record.underlying.code, record.needs_review) == (expected, is_flagged)


def test_a_drug_that_may_not_have_poisoned_is_flagged(coded):
    assert coded("Heroin toxicity", manner="accident", injury="Used heroin; naloxone was given").needs_review
    assert coded("Fentanyl toxicity", manner="accident", injury="Snorted what he thought was cocaine").needs_review
    assert coded("Fentanyl toxicity (naloxone also detected)", manner="accident").needs_review
    record = coded("Oxycodone toxicity", manner="accident", injury="Took too many Oxycontin pills")
    assert (record.drugs, record.review) == (("oxycodone",), ())


def test_a_long_habit_is_no_sequela_of_a_poisoning(coded):
    assert coded("Cirrhosis due to EtOH", **{"interval 0": "10 years"}).underlying.code == "K70.3"


@pytest.mark.parametrize(
    ("text", "codes", "is_flagged"),
    [
        ("Инфаркт мозга I63,5", "I63.5", False),
        ("Инфаркт миокарда I 21.0", "I21.0", False),
        ("Cerebral infarction (163.5)", "I63.5", False),
        ("Stroke 163.9", "I64 ?", True),
        ("Pneumonia J18.9, not COVID (U07.1)", "J18.9 U07.1", True),
        ("COVID U07.1 negative", "U07.1", True),
        ("No fever; pneumonia J18.9", "J18.9", False),
    ],
)
def test_a_code_among_words_may_be_mistyped_or_denied(coded, text, codes, is_flagged):
    record = coded(text)
    assert (codes_of(record), record.needs_review) == (codes, is_flagged)


def test_an_obstetric_cause_without_a_pregnancy_is_flagged(coded):
    assert coded("Amniotic fluid embolism", pregnancy="not pregnant").needs_review
    assert not coded("Amniotic fluid embolism", pregnancy="yes").needs_review


@pytest.mark.parametrize(
    ("line", "is_flagged"),
    [
        ("Polytraumatisme par chute d'un arbre", True),
        ("Polytraumatisme par chute d'un échafaudage", True),
        ("Polytraumatisme par chute du haut d'un arbre", False),
        ("Head injury due to tree fall", True),
        ("Head injury from falling tree", True),
        ("Head injury due to fall from a tree", False),
        ("Травма головы вследствие падения дерева", True),
        ("Травма головы вследствие падения с дерева", False),
    ],
)
def test_a_fall_is_from_a_tree_only_if_the_line_says_so(coded, line, is_flagged):
    record = coded(line, manner="accident")
    assert record.underlying.code in ("W12", "W14")
    assert record.needs_review == is_flagged, record.review
