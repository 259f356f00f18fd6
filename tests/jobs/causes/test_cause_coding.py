import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinsift
from clinsift import Document
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.language import LANGUAGES as languages
from clinsift.jobs.causes.language import language_of
from clinsift.jobs.causes.relations import built_in_relations
from clinsift.lang import get_language

LINES = {
    "liver and lung metastases": "C78.7 C78.0",
    "Breast cancer with liver, bone and brain mets": "C50.9 C78.7 C79.5 C79.3",
    "metastatic colon cancer to liver": "C18.9 C78.7",
    "Pneumonia, 5 days": "J18.9",
    "COVID-19 pneumonia": "J12.8 U07.1",
    "mixed drug toxicity (heroin, diazepam)": "T40.1 T42.4",
    "head and neck cancer": "C76.0",
    "dementia, Alzheimer's type": "G30.9",
    "CHF/COPD/ESRD": "I50.0 J44.9 N18.5",
    "sepsis due to UTI x 3 days": "A41.9 N39.0",
    "myocardial infarction, no diabetes or hypertension": "I21.9",
    "COVID-19 negative, pneumonia": "J18.9",
    "pneumonia; pulmonary embolism: ruled out": "J18.9",
    "peritonitis not due to trauma": "K65.9",
    "CONGESTVE HEART FAILURE": "I50.0",
    "second degree heart block": "I44.1",
    "benign tumour of brain": "D33.2",
    "carcinoma in situ of cervix": "D06.9",
    "heroin and cocaine toxicity": "T40.1 T40.5",
    "intentional paracetamol overdose": "T39.1 X60",
    "self-inflicted gunshot wound of head": "S01.9 X74",
    "choc septique sur péritonite suite à perforation d'ulcère gastrique": "R57.2 K65.9 K25.5",
    "INSUFFISANCE RESPIRATOIRE AIGUE SUR BPCO DEPUIS 10 ANS": "J96.0 J44.9",
    "cancer du côlon métastatique hépatique et osseux": "C18.9 C78.7 C79.5",
    "pas de fièvre, IDM": "I21.9",
    "maladie d'alzeimer": "G30.9",
    "anémie par carence en fer": "D50.9",
    "retard mental grave": "F72.9",
    "ковидная пневмония": "J12.8 U07.1",
    "ХСН на фоне ИБС": "I50.9 I25.9",
    "ИБС: постинфарктный кардиосклероз": "I25.8",
    "рак желудка T4N1M1 с метастазами в печень и легкие": "C16.9 C78.7 C78.0",
    "цироз печени алкогольный": "K70.3",
    "stroke 3 years ago": "I69.4",
    "stroke (2 days), hypertension (10 years)": "I64 I10",
    "stroke, 78 years old": "I64",
    "stroke, no diabetes for 5 years": "I64",
    "acute MI with 20 years of smoking": "I21.9 F17.9",
    "CVA (years)": "I69.4",
    "H influenzae pneumonia 3 d": "J14",
    "2 day history of stroke": "I64",
    "history of MI": "I25.2",
    "AVC ischémique il y a 3 ans": "I69.3",
    "AVC hémorragique (48 h)": "I61.9",
    "ОНМК 3 года назад": "I69.4",
    "инфаркт миокарда 2026 года": "I21.9",
    "non small cell carcinoma of right upper lobe of lung": "C34.1",
    "mucinous adenocarcinoma of sigmoid colon": "C18.7",
    "secondary lung cancer": "C78.0",
    "cancer du foie secondaire": "C78.7",
    "pneumonia, aspiration": "J69.0 T17.9",
    "non-COVID pneumonia": "J18.9",
    "cirrhose non alcoolique": "K74.6",
    "not accidental, heroin overdose": "T40.1",
    "fentanyl overdose, intent undetermined": "T40.4 Y12",
    "Infection with novel coronavirus (COVID-19)": "U07.1",
    "Hypertensive and atherosclerotic cardiovascular disease": "I11.9 I25.0",
    "atherosclerotic hypertensive heart disease": "I25.1 I11.9",
    "alcoholic and viral hepatitis": "K70.1 B19.9",
    "Pneumonia; no diabetes, hypertension or cancer": "J18.9",
    "no diabetes, asthma nor gout; stroke": "I64",
    "pneumonie, sans diabète, HTA ni cancer": "J18.9",
    "пневмония, без диабета, гипертензии или рака": "J18.9",
    "complications of acute myocardial infarct": "I21.9",
    "cardiomyopathy of unknown etiology": "I42.9",
    "lung cancer with metastases": "C34.9 C79.9",
    "cardiopathie ischémique et hypertensive": "I25.9 I11.9",
    "acute and chronic renal failure": "N17.9 N18.9",
    "breast cancer HER2 negative": "C50.9",
    "пневмония 5 дн, ДН": "J18.9 J96.9",
    "accidental heroin toxicity; hypertensive and ischemic heart disease": "T40.1 X42 I11.9 I25.9",
    "D&V": "A09.9",
    "Remote stroke": "I69.4",
    "AVC ancien": "I69.4",
    "Pre-diabetes": "R73.0",
    "pendaison accidentelle": "T71 W76",
}
NO_CONDITION = [
    "",
    "N/A",
    "see attached report",
    "asdfgh",
    "water",
    "patient was found at home by his neighbour",
    "The quick brown fox jumps over the lazy dog",
    "voir rapport du médecin",
    "il fait beau aujourd'hui à Paris",
    "сегодня хорошая погода в Москве",
]


def codes_of(record):
    return " ".join(cause.code for line in record.lines for cause in line.causes if cause.code)


@pytest.mark.parametrize(("text", "codes"), LINES.items())
def test_line(coded, text, codes):
    assert codes_of(coded(text)) == codes


@pytest.mark.parametrize("text", NO_CONDITION)
def test_text_without_a_condition_gets_no_code(coded, text):
    record = coded(text)
    assert (codes_of(record), record.underlying.code, record.needs_review) == ("", None, True)


def test_json_has_the_agreed_fields(causes_model):
    result = clinsift.to_json(causes_model("en").extract("  Pneumonia"))
    (record,) = result["records"]
    (line,) = record["lines"]
    assert line["line"] == "Ia"
    assert line["causes"][0].items() >= {"text": "Pneumonia", "code": "J18.9", "alternatives": []}.items()
    assert record["underlying"].items() >= {"code": "J18.9", "rules": ["SP1"]}.items()
    assert (result["mentions"][line["causes"][0]["mention"]]["start"], record["needs_review"]) == (2, False)


def test_pasted_form_keeps_its_lines(causes_model):
    record = causes_model("en").extract("I (a) Sepsis\r\nb) Pneumonia\r\nPart II: COPD\r\n").records[0]
    assert [(line.line, line.causes[0].text) for line in record.lines] == [
        ("Ia", "Sepsis"),
        ("Ib", "Pneumonia"),
        ("II", "COPD"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1a Sepsis\n1b Pneumonia\n2 weeks\n2 Diabetes",
        "Part I\nIa Sepsis\nIb Pneumonia\nPart II:\nDiabetes",
        "Ia\r\nSepsis\r\nIb\r\nPneumonia\r\nPart 2\r\nDiabetes",
    ],
)
def test_part_two_of_a_pasted_form_is_not_a_line_of_part_one(causes_model, text):
    lines = causes_model("en").extract(text).records[0].lines
    assert [(line.line, [cause.text for cause in line.causes]) for line in lines] == [
        ("Ia", ["Sepsis"]),
        ("Ib", ["Pneumonia"]),
        ("II", ["Diabetes"]),
    ]


def test_organism_initial_is_not_a_line_label(causes_model):
    assert codes_of(causes_model("en").extract("E. coli sepsis").records[0]) == "A41.5"
    assert codes_of(causes_model("en").extract("C. diff colitis").records[0]) == "A04.7"


@pytest.mark.parametrize(
    ("text", "meta", "reason"),
    [
        ("prostate cancer", {"sex": "F"}, "does not fit the sex"),
        ("old age", {"age": "30"}, "unlikely at this age"),
        ("sepsis", {"age": "0"}, "would be P36.9"),
        ("sepsis", {"age": "elderly"}, "age cannot be read"),
        ("gunshot wound of head", {}, "no intent is stated"),
        ("pendaison", {}, "no intent is stated"),
        ("повешение", {}, "no intent is stated"),
        ("hip fracture", {}, "no external cause"),
        ("history of breast cancer", {}, "may be past"),
        ("history of hip fracture", {}, "may be past"),
        ("no fever, myocardial infarction", {}, "negated list"),
        ("lung cancer diabetes mellitus", {}, "without a separator"),
        ("pneumonia, toxicology pending", {}, "provisional"),
        ("pneumonia; J&Z", {}, "no condition recognised"),
    ],
)
def test_review_gives_its_reason(coded, text, meta, reason):
    record = coded(text, **meta)
    assert record.needs_review
    assert any(reason in given for given in record.review)


def test_context_changes_codes(coded):
    assert codes_of(coded("sepsis", age="3 days")) == "P36.9"
    assert coded("asphyxia", "hanging", "suicide").underlying.code == "X70"
    assert coded("drowning", "suicide").underlying.code == "X71"


def test_a_linkage_is_not_a_dispute(coded):
    assert not coded("инфаркт миокарда", part2="гипертоническая болезнь").needs_review
    assert not coded("ХСН", "ИБС").needs_review


def test_causing_reverses_the_sequence(coded):
    assert coded("cirrhosis leading to hepatic failure").underlying.rules[0] == "SP3"


@pytest.mark.parametrize(
    ("text", "lang"),
    [("AVC", "fr"), ("pneumonie", "fr"), ("pneumonia", "en"), ("CHF", "en"), ("ИБС", "ru"), ("cancer du sein", "fr")],
)
def test_language(text, lang):
    assert language_of(clinsift.Document("1", text)) == lang


@pytest.mark.parametrize("lang", languages)
def test_dictionary_is_large_and_holds_only_who_codes(lang):
    rows = list(get_language(lang).resources.rows("causes/dictionary.tsv"))
    assert {code for code, _ in rows} <= set(icd.codes())
    assert len({phrase for _, phrases in rows for phrase in phrases.split("|")}) >= 1500


WORDS = "cancer liver lung and , with due to no ( ) 3 days fall suicide overdose heroin fracture metastatic - é \n İ"


@given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=6), max_size=14).map(" ".join))
def test_any_text_gives_valid_codes_at_true_offsets(causes_model, text):
    (result,) = causes_model("en").extract_batch([Document("", text)])  # which reads even what seems foreign
    for mention in result.mentions:
        assert mention.text == " ".join(text[start:end] for start, end in mention.spans)
        assert mention.start < mention.end
    record, sets = result.records[0], built_in_relations().sets
    assert set(codes_of(record).split()) <= set(icd.codes())
    if code := record.underlying.code:
        assert code in icd.codes() and code not in sets["asterisk"] and code not in sets["injury"]


def test_a_score_does_not_depend_on_its_batch(causes_model):
    coder = causes_model("en").trained().extractor.coder
    phrases = [coder.wording.terms(text) for text in ("ruptured splenic cyst", "failing graft", "swollen liver")]
    assert coder.ranker.rank(phrases) == [coder.ranker.rank([phrase])[0] for phrase in phrases]


def test_a_rare_term_is_told_from_another_language(causes_model):
    extractor = causes_model("en").trained().extractor
    assert extractor.knows_words("Palmar fascial fibromatosis") and extractor.knows_words("Meningismus")
    assert not extractor.knows_words("Insuficiencia cardíaca, sin neumonía")


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("Sepsis, 486", ["486"]),
        ("428.0 CHF", ["428.0"]),
        ("Sepsis (038.9) due to 599.0", ["038.9", "599.0"]),
        ("Sepsis 41401", ["41401"]),
        ("Hip fracture, E888.9", ["E888.9"]),
        ("Инсульт 436", ["436"]),
        ("Stroke 120 days", []),
        ("Stroke 2019", []),
        ("Obesity, 350 lbs", []),
        ("Hypertension 210/120", []),
        ("Burns 100%", []),
        ("Sepsis, J189", []),
    ],
)
def test_a_number_that_may_be_an_icd9_code_is_a_cause_without_a_code(coded, line, numbers):
    causes = coded(line).lines[0].causes
    assert [(own.text, own.code) for own in causes if "ICD-9" in str(own.review)] == [(own, None) for own in numbers]


@pytest.mark.parametrize(
    ("lines", "is_flagged"),
    [
        (("Pneumonia and", "COPD"), True),
        (("Pneumonia", "No evidence of", "cancer"), True),
        (("Acute", "renal failure"), True),
        (("Renal failure", "chronic"), True),
        (("Cancer du", "poumon"), True),
        (("Pneumonia due to", "COPD"), False),
        (("Complications of", "diabetes"), False),
        (("Pneumonia NOS", "Stroke"), False),
        (("Stroke", "None"), False),
    ],
)
def test_a_line_that_the_next_continues_is_flagged(coded, lines, is_flagged):
    assert any("may go on" in doubt for doubt in coded(*lines).review) == is_flagged


@pytest.mark.parametrize(("line", "code"), [("Vitamin B12 deficiency", "E53.8"), ("T12 fracture", "S22.0")])
def test_a_vitamin_or_a_vertebra_is_no_written_code(coded, line, code):
    assert codes_of(coded(line)) == code
