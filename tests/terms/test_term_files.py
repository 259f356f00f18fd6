import json
from pathlib import Path
from typing import Any

import openpyxl
import pytest

from clinsift.core import ClinsiftError, Code, InputError
from clinsift.terms.importers import import_terms
from clinsift.terms.saved import installed_folder, installed_terms, load_terms, save_terms
from clinsift.terms.term import Term, TermList

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1.terms"
ZORBATREX = Term("zorbatrex", "generic", ("zorbatrex",), (Code("local", "007"),))


def imported(path: Path, content: str, **options: Any) -> TermList:
    path.write_bytes(content.encode())
    return import_terms(path, **options)


def concept(id: int, type: str, name: str, source: str = "RXNORM", suppress: str = "N") -> str:
    return f"{id}|ENG||||||1||||{source}|{type}|{id}|{name}||{suppress}||\n"


def meanings(term_list: TermList) -> dict[str, tuple[str, str]]:
    return {
        term.name: ("+".join(term.ingredients), "+".join(code.value for code in term.codes)) for term in term_list.terms
    }


def test_three_lines_of_rxnorm(tmp_path: Path) -> None:
    rows = concept(1, "IN", "zorbatrex") + concept(2, "BN", "Zorbex") + concept(3, "PIN", "zorbatrex sodium")
    term_list = imported(tmp_path / "RXNCONSO.RRF", rows, release="r1")
    assert meanings(term_list) == {
        "zorbatrex": ("zorbatrex", "1"), "zorbatrex sodium": ("zorbatrex", "1"), "Zorbex": ("", "2"),
    }  # fmt: skip
    assert term_list.terms[0].codes == (Code("rxnorm", "1", "r1"),) and import_terms(tmp_path).release


def test_an_rxnorm_release(tmp_path: Path) -> None:
    folder = tmp_path / "RxNorm_full_01022024" / "rrf"
    folder.mkdir(parents=True)
    kept = [(1, "IN", "zorbatrex"), (2, "IN", "ZQ"), (3, "BN", "Zorbex"), (4, "MIN", "ZQ / zorbatrex")]
    left_out = concept(5, "IN", "old", suppress="O") + concept(6, "IN", "other", "MSH") + concept(7, "SCD", "tablet")
    (folder / "RXNCONSO.RRF").write_text("".join(concept(*row) for row in kept) + left_out)
    (folder / "RXNREL.RRF").write_text("1||CUI|RN|3||CUI|tradename_of|\n3||CUI|RB|2||CUI|has_tradename|\n")
    term_list = import_terms(folder.parent)
    assert meanings(term_list)["Zorbex"] == ("zorbatrex+zq", "1+2") and len(term_list.terms) == 4
    assert meanings(term_list)["ZQ / zorbatrex"] == ("zq+zorbatrex", "2+1")
    assert [term.name for term in term_list.terms if term.ambiguous] == ["ZQ"] and term_list.release == "2024-01-02"
    (folder / "RXNSAB.RRF").write_text("C1|C2|RXNORM_20AA_240102F|RXNORM|RxNorm Vocabulary|RXNORM|20AA_240102F|\n")
    assert import_terms(folder).release == "20AA_240102F"


def test_drugbank(tmp_path: Path) -> None:
    rows = (
        "DrugBank ID,Accession Numbers,Common name,Synonyms\n"
        'DB1,,Zorbatrex,"5-zorbatrex | 2,4-dizorbylacetic acid | Sharedol | Quilmab | ZBX | Today"\n'
        "DB2,,Quilmab,Sharedol\n"
    )
    terms = imported(tmp_path / "vocabulary.csv", rows, release="5").terms
    assert {term.name: term.ambiguous for term in terms} == {
        "Zorbatrex": False, "Quilmab": False, "5-zorbatrex": False, "ZBX": True, "Today": True,
    }  # fmt: skip
    assert terms[2] == Term("5-zorbatrex", "generic", ("zorbatrex",), (Code("drugbank", "DB1", "5"),))


@pytest.mark.parametrize(
    "content",
    [
        "zorbatrex\t007\n-senna\n",
        "# ours, all, of them\r\nzorbatrex, 007\r\n\r\n-senna",
        "\ufeffFormulary\n\nCode;Drug Name\n007;zorbatrex\n;-senna\n",
    ],
)
def test_name_lists(tmp_path: Path, content: str) -> None:
    assert imported(tmp_path / "names.txt", content) == TermList("list", None, (ZORBATREX,), ("senna",))


def test_a_name_that_is_also_a_heading_hides_nothing(tmp_path: Path) -> None:
    assert list(meanings(imported(tmp_path / "names.txt", "zorbatrex\nbrand\n"))) == ["zorbatrex", "brand"]


def test_a_workbook_with_every_column(tmp_path: Path) -> None:
    book = openpyxl.Workbook()
    book.worksheets[0].append(["Name", "Ingredients", "Code", "System", "Class"])
    book.worksheets[0].append(["Duo?", "Zorbatrex + senna", 12.0, "DMD", "laxative"])
    book.save(tmp_path / "names.XLSX")
    expected = Term("Duo", "brand", ("zorbatrex", "senna"), (Code("dmd", "12"),), "laxative", ambiguous=True)
    assert load_terms(tmp_path / "names.XLSX").terms == (expected,)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "no names"),
        ("a.txt", "senna\ninsulin, regular", "a.txt:2: .*quotes"),
        ("a.txt", "1,25-dihydroxyvitamin D", "quotes"),
        ("a.txt", "- senna", "dash"),
        ("a.txt", "iron\nsenna\x1b[0m", "control character"),
        ("a.csv", "a,b,c", "header"),
        ("a.csv", "Preparation,Code\nsenna,1", "name column"),
        ("a.csv", "name,ingredients\nDuo,a\nduo,b", "other ingredients"),
        ("RXNCONSO.RRF", "1|ENG|", "cut short"),
    ],
)
def test_unclear_lists_are_refused(tmp_path: Path, name: str, content: str, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        imported(tmp_path / name, content)


def test_format_1_opens_and_is_written_again(tmp_path: Path) -> None:
    term_list = load_terms(FORMAT_1)
    assert term_list == TermList("list", "2024", (ZORBATREX,), ("senna",))
    save_terms(term_list, tmp_path / "a.terms")
    assert load_terms(tmp_path / "a.terms") == term_list


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": 2}, "Upgrade"), ({"terms": [["a"]]}, "damaged"), ({"removed": "a"}, "damaged"), (None, "damaged")],
)
def test_damaged_and_newer_files_are_refused(tmp_path: Path, change: dict[str, Any] | None, cause: str) -> None:
    sound = FORMAT_1.read_text()
    (tmp_path / "a.terms").write_text(json.dumps(json.loads(sound) | change) if change else sound[:-9])
    with pytest.raises(InputError, match=cause):
        load_terms(tmp_path / "a.terms")


def test_site_lists_are_applied_last(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CLINSIFT_HOME", str(tmp_path / "home"))
    assert installed_terms() == {}
    save_terms(TermList("list", None, (ZORBATREX,)), installed_folder() / "a.terms")
    save_terms(TermList("rxnorm", "r1", (ZORBATREX,)), installed_folder() / "z.terms")
    assert list(installed_terms()) == ["z", "a"]


def test_a_name_that_could_not_be_read_back_is_not_saved(tmp_path: Path) -> None:
    with pytest.raises(ClinsiftError, match="not text"):
        save_terms(TermList("list", None, (), ("caf\udce9ine",)), tmp_path / "a.terms")
    assert not list(tmp_path.iterdir())
