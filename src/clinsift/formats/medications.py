"""Reading and writing everything that the medication job takes and gives."""

from clinsift.formats.documents import read_documents
from clinsift.formats.gold import GOLD_FORMATS, read_gold, write_gold
from clinsift.formats.results import RESULT_FORMATS, format_for, to_dataframe, write_results

__all__ = [
    "GOLD_FORMATS",
    "RESULT_FORMATS",
    "format_for",
    "read_documents",
    "read_gold",
    "to_dataframe",
    "write_gold",
    "write_results",
]
