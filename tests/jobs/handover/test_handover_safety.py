"""Wrong values that would otherwise reach a form with no flag."""

import pytest

from clinsift.jobs.handover.identity.reading import as_spoken

ANN, TOM = "Bed 3, Ann Lee, 60. ", "Bed 4, Tom Hill, 70. "

both_ways = pytest.mark.parametrize("say", [str, as_spoken], ids=["typed", "spoken"])


def column(forms, heading):
    return [",".join(form.get(heading, [])) for form in forms]


@pytest.mark.parametrize(
    ("text", "heading", "expected"),
    [
        (ANN + "On paracetamol 1 g. " + TOM, "Medicines", ["paracetamol", ""]),
        (ANN + "On vitamin D. " + TOM, "Medicines", ["vitamin D", ""]),
        (ANN + "On warfarin, bed 4 Tom Hill 70.", "Medicines", ["warfarin", ""]),
        (ANN + "NKDA, bed 4 Tom Hill 70.", "Allergies", ["no known drug allergies", ""]),
        (ANN + "Stable. Xiomara Quispe, 44, allergic to morphine.", "Allergies", ["", "morphine"]),
        ("1. Ted Moore 70 NKDA\n2. Una Bell 82 allergy trimethoprim", "Age", ["70", "82"]),
        (ANN + "Stable. The new admission is a 45 year old, allergic to aspirin.", "Allergies", ["", "aspirin"]),
        (ANN + "Bed 4, Ann Lee, 82, allergic to codeine.", "Allergies", ["", "codeine"]),
        (ANN + TOM + "His wife Ann is here. Ann is sure he is allergic to codeine.", "Bed", ["3", "4"]),
        (
            "Bed 1 Mark White 60. " + TOM + "White cells are up. Mark the edges. On cefazolin.",
            "Medicines",
            ["", "cefazolin"],
        ),
        (ANN + "Bed 4 Tom Hill 70, under Dr Lee. Lee wants him on aspirin.", "Medicines", ["", "aspirin"]),
        (ANN + "Stable.\nTom Hill needs bloods.", "Last name", ["Lee", "Hill"]),
        (ANN + "Stable. Next Tom Hill needs bloods.", "Last name", ["Lee", "Hill"]),
        (ANN + "Stable. Mr Hill needs bloods.", "Last name", ["Lee", "Hill"]),
        (ANN + "Seen by Mr Jones today.", "Last name", ["Lee"]),
        (ANN + "Her son Tom Hill is 30.", "Age", ["60"]),
        ("Handing over to Tom Hill. " + ANN, "Last name", ["Lee"]),
        (TOM + "Barthel Index 60, Mini Mental 24.", "Age", ["70"]),
        ("This is Nurse Karen Jones handing over to Tom. Bed 4 is Alice Wong, 38.", "Given names", ["Alice"]),
        ("Pt: Gloria Reyes | Age: 69 | Sex: F | Room: 518 | Allergies: Bactrim", "Gender", ["female"]),
    ],
)
def test_patients_are_kept_apart(forms, text, heading, expected):
    assert column(forms(text), heading) == expected


@both_ways
def test_a_first_name_returns_to_its_patient(forms, handover, say):
    text = say(ANN + TOM + "On aspirin. Oh and Ann is allergic to codeine.")
    assert column(forms(text), "Allergies") == ["codeine", ""]
    assert all(record.review for record in handover(text).records)


@pytest.mark.parametrize(
    ("text", "given", "last"),
    [
        ("Bed 7: Smith, John, 45, under Dr Chen.", "John", "Smith"),
        ("B7 SMITH, John 45M.", "John", "Smith"),
        ("Bed 4 NGUYEN Thi Lan 62F.", "Thi Lan", "Nguyen"),
        ("Bed 3, Mr John Head, 60.", "John", "Head"),
        ("bed three will brown sixty with pneumonia", "Will", "Brown"),
        ("bed three under dr scott mary jones sixty", "Mary", "Jones"),
        ("Bed 6 Al West 90.", "Al", "West"),
        ('Bed 2, Robert "Bob" Tanner, 81.', "Robert Bob", "Tanner"),
        (ANN + "Sorry, her name is Ann Leigh, not Lee.", "Ann?", "Lee?"),
    ],
)
def test_names(forms, text, given, last):
    assert [(form["Given names"], form["Last name"]) for form in forms(text)] == [([given], [last])]


@pytest.mark.parametrize(
    ("text", "heading", "expected"),
    [
        ("bed two peter kowalski he's seventy two no seventy three years old", "Age", "73"),
        (ANN + "She's 62, not 60.", "Age", "60?"),
        (ANN + "She was under Dr Adams last admission.", "Doctor", "Adams?"),
        (ANN + "Stable. Hospitalist Dr. Gupta.", "Doctor", "Gupta"),
        (ANN + "Son John called, he will visit later.", "Gender", ""),
        ("Doctor: Aa", "Gender", ""),
        (ANN + "allergic to codeine no sorry morphine she is stable", "Allergies", "codeine?,morphine?"),
        (ANN + "Allergic to penicillin, sorry, not penicillin, cephalexin.", "Allergies", "penicillin?,cephalexin?"),
        (ANN + "She was allergic to penicillin as a child but has outgrown it.", "Allergies", "penicillin?"),
        (ANN + "Watch for an allergic reaction to the vancomycin.", "Allergies", "vancomycin?"),
        (ANN + "Allergies: penicillin - rash; codeine - vomiting; latex.", "Allergies", "penicillin,codeine,latex"),
        (ANN + "\nAllergies:\n- penicillin\n- codeine\nMeds:\n- aspirin 100 mg", "Allergies", "penicillin,codeine"),
        (ANN + "ADRs: penicillin, codeine.", "Allergies", "penicillin,codeine"),
        (ANN + "She has a penicillin and latex allergy.", "Allergies", "penicillin?,latex"),
        (ANN + "Allergic to sulfa drugs and tranexamic acid.", "Allergies", "sulfa drugs,tranexamic acid"),
        (ANN + "Allergic to oral morphine.", "Allergies", "morphine"),
        (ANN + "Allergies: um, penicillin, quorn.", "Allergies", "penicillin,quorn?"),
        ("Bed 3, Ann Lee, aged 60, sorry, aged 62.", "Age", "62"),
        (ANN + "Allergic to latex, warfarin 5 mg nightly.", "Allergies", "latex,warfarin?"),
        (ANN + "Allergic to latex and warfarin is on hold.", "Allergies", "latex,warfarin?"),
        (ANN + "Allergic to penicillin which gives her a rash, codeine.", "Allergies", "penicillin,codeine"),
        (ANN + "Allergic to latex. Aspirin.", "Medicines", "Aspirin?"),
        (ANN + "?allergic to penicillin.", "Allergies", "penicillin?"),
        (ANN + "Possibly no known allergies.", "Allergies", "no known allergies?"),
        (ANN + "No allergy to penicillin.", "Allergies", "not allergic to penicillin"),
        (ANN + "No other allergies.", "Allergies", ""),
        (ANN + "☐ Allergic to penicillin", "Allergies", "penicillin?"),
        (ANN + "Allergic to strong opioids.", "Allergies", "strong opioids"),
        (ANN + "She has a latex or nut allergy.", "Allergies", "latex?,nut"),
        (ANN + "Not sure she is not allergic to codeine.", "Allergies", "codeine?"),
        ("Bed 3, Ann Lee. She had surgery when 50 years old.", "Age", ""),
        ("Bed 3, Ann Lee, 150 years old.", "Age", ""),
        ("Bed 3, Ann Lee, 20 years history of asthma.", "Age", ""),
        ("Bed 3, Ann Lee, 95% on air.", "Age", ""),
        ("Bed 3, Ann Lee, 40 metformin.", "Age", ""),
        ("Bed 3, Ann Lee. Checked her pulse. She is 70.", "Age", ""),
        ("Bed 3, Ann Lee, a 30 year old mother.", "Age", "30"),
        ("14. Tom Hill, 70, pneumonia.", "Age", "70"),
        ("Bed 3, Ann Lee Smith, sorry, Jones, 60.", "Last name", "Jones?"),
        ("Bed 3, Ann Good, 60.", "Last name", "Good"),
        ("Ann Lee, 60. She is going back to bed 2.", "Bed", ""),
        ("Ann Lee, 60. I helped her go back to bed 2.", "Bed", ""),
        ("Handover for bed 4, Ann Lee, 60.", "Bed", "4"),
        ("Bed twenty four years old Ann Lee", "Bed", ""),
        ("Ann Lee, 60, was admitted under Dr Ng.", "Doctor", "Ng"),
        (ANN + "Diagnosed with asthma at age 12.", "Age", "60"),
        ("Bed 3, Ann Lee. She has a three day old dressing.", "Age", ""),
        (ANN + "She was moved to bed 6.", "Bed", "3?,6?"),
        (ANN + "She is now in bed 6.", "Bed", "3?,6?"),
        ("Ann Lee, 60, was in bed 2, and is now in bed 4.", "Bed", "4"),
        ("Bed C12, Ann Lee, 60.", "Bed", "C12"),
        ("Room three oh five, Ann Lee, 60.", "Room", "305"),
        ("Bed 3, Ann van der Berg, 60.", "Last name", "van der Berg"),
        ("Ann Lee, 60. Her daughter Mrs Hill visited.", "Last name", "Lee"),
        ("Ann Lee, 60, Dr Ng is her consultant.", "Doctor", "Ng"),
        ("Ann Lee, 60. Doctor: Dr Ng.", "Doctor", "Ng"),
        ("Ann Lee, 60, Dr Ng.", "Doctor", "Ng?"),
        ("Ann Lee, 60, under Dr Ng, sorry, under Dr Wu.", "Doctor", "Wu"),
        (ANN + "Her sibling is allergic to penicillin.", "Allergies", ""),
        (ANN + "Her grandma has diabetes.", "Chronic conditions", ""),
        (ANN + "Needs respite as her husband has dementia.", "Chronic conditions", ""),
        (ANN + "Lives with her husband, has dementia.", "Chronic conditions", "dementia"),
        (ANN + "I spoke to her son. He is allergic to penicillin.", "Allergies", "penicillin?"),
        (ANN + "Her daughter visited. She is allergic to penicillin.", "Allergies", "penicillin"),
        (TOM + "He shares with Mr Black who is allergic to nuts.", "Allergies", "nuts?"),
        (ANN + "The gentleman next to her is on insulin.", "Medicines", "insulin?"),
        (TOM + "He lives with his wife and is on warfarin.", "Medicines", "warfarin"),
        (ANN + "Her husband, a 70 year old man, is on digoxin 125 mcg.", "Dosage", "125 mcg?"),
        ("bed three ann lee sixty gets a rash with penicillin", "Allergies", "penicillin?"),
        (
            "bed three ann lee sixty her daughter susan 55 is visiting at 3 on paracetamol 1 g qid",
            "Medicines",
            "paracetamol?",
        ),
        ("bed three ann lee sixty her husband takes warfarin", "Medicines", ""),
        ("bed three ann lee sixty is she in pain no metformin 1 g bd", "Medicines", "metformin (not given)?"),
        (ANN + "Metoprolol was 50 mg, now 25 mg bd.", "Dosage", "50 mg?,25 mg bd"),
        ("bed three ann lee sixty on morphine two and a half milligrams", "Dosage", "2.5 milligrams"),
        ("bed three ann lee sixty on warfarin five no three milligrams", "Dosage", "5 no 3 milligrams?"),
    ],
)
def test_a_value_is_right_or_flagged(forms, text, heading, expected):
    assert column(forms(text), heading) == [expected]


@both_ways
def test_moving_a_medicine_to_another_bed_flags_both_forms(handover, say):
    records = handover(say(ANN + "On heparin. " + TOM + "Sorry, the heparin is for bed 4, not bed 3.")).records
    assert [any("which bed" in reason for reason in record.review) for record in records] == [True, True]


def test_an_unpunctuated_list_does_not_merge_patients_silently(handover):
    records = handover("1 anna lee pneumonia on oxygen 2 tom ray dvt on heparin").records
    assert len(records) == 2 or "it is unclear where one patient ends and the next starts" in records[0].review


@pytest.mark.parametrize(("name", "flagged"), [("smith john", True), ("john smith", False), ("Smith, John,", False)])
def test_a_name_in_an_unclear_order_is_flagged(handover, name, flagged):
    (record,) = handover(f"Bed four {name} 67 years old came in with chest pain").records
    reasons = {reason for values in record.fields.values() for value in values for reason in value.review}
    assert ("the last name may have been said first" in reasons) == flagged


@pytest.mark.parametrize("text", ["sats 93% on 2L", TOM + "Obs stable, sats 93% on 2L.", TOM + "SpO2 95% on 4 L/min"])
def test_a_flow_of_oxygen_is_no_dose(handover, text):
    fields = handover(text).records[0].fields
    assert "Medication_Dosage" not in fields
    assert not any(value.value.endswith(("on 2", "on 4")) for values in fields.values() for value in values)
    assert any("2L" in value.value or "4 L" in value.value for values in fields.values() for value in values)


@pytest.mark.parametrize(
    ("remark", "is_flagged"),
    [("The heparin is for bed 4.", True), ("The heparin is for bed 3.", False), ("Ready for bed 9 pm.", False)],
)
def test_what_is_for_another_bed_flags_the_form(handover, remark, is_flagged):
    (record,) = handover(ANN + remark).records
    assert bool(record.review) == is_flagged
