"""What a job declares of its output, and writing its results in the format that is asked for."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from clinsift.core import Annotated, ClinsiftError, Failure
from clinsift.io.exports.dates import check_date_order
from clinsift.io.exports.fhir.ndjson import Resources, write_fhir
from clinsift.io.exports.omop.folder import Omop, write_omop
from clinsift.io.files.saving import text_output
from clinsift.io.jsonl import json_line, result_to_json
from clinsift.io.report import page
from clinsift.io.report.page import Report
from clinsift.io.report.templates import stating
from clinsift.io.writing import tables
from clinsift.io.writing.doubts import Reviewable
from clinsift.io.writing.stamps import Results as Results
from clinsift.io.writing.stamps import stamp_of, with_statement

if TYPE_CHECKING:
    import pandas

_FORMAT_OF_SUFFIX = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".xlsx": "xlsx", ".parquet": "parquet", ".pq": "parquet",
    ".html": "html", ".htm": "html",
}  # fmt: skip
_FORMATS_OF_OPTION = {"athena": ("omop",), "date_order": ("fhir", "omop")}


def without_failures(results: Results) -> Iterator[Annotated[Any]]:
    """For a format that cannot hold a failure."""
    for result in results:
        if isinstance(result, Failure):
            warnings.warn(f"{result.id} is left out: {result.error}", stacklevel=2)
        else:
            yield result


def _stamp_fields(result: Annotated[Any] | Failure) -> dict[str, Any]:
    stamp = stamp_of(result.document) if isinstance(result, Annotated) else None
    return stamp._asdict() if stamp else {}


@dataclass(frozen=True)
class Outputs:
    """All that is particular to one job's output. A `table` alone gives jsonl, csv, xlsx, parquet and plain html.

    Those of the job's own `options` that are set go as keywords to `table`, `shown` and each of the `own_formats`,
    which write results to a text stream.
    """

    job: str
    table: Callable[..., tables.Table]
    own_formats: Mapping[str, Callable[..., object]] = field(default_factory=dict)
    own_suffixes: Mapping[str, str] = field(default_factory=dict)
    options: Sequence[str] = ()
    # Puts doubts that arise over a whole document on the records that they concern, for all formats but jsonl.
    with_doubts: Callable[[Annotated[Any]], Annotated[Any]] = lambda result: result
    # The records that are the rows of `table`, for the `tally`.
    shown: Callable[..., Sequence[Reviewable]] = lambda result: result.records
    # Own formats whose layout has no place for a doubt, so that a warning counts them.
    flagless: Sequence[str] = ()
    # The formats in which batches can be written apart and joined, because their header is always the same.
    joinable: Sequence[str] = ("jsonl",)
    report: Report | None = None
    # Takes the place of the report's card in a notebook, unless it returns None.
    notebook: Callable[[Annotated[Any]], str | None] | None = None
    fhir: Resources | None = None
    omop: Omop | None = None

    @property
    def formats(self) -> tuple[str, ...]:
        exports = [name for name, declared in (("fhir", self.fhir), ("omop", self.omop)) if declared]
        return tuple(dict.fromkeys((*self.own_formats, "jsonl", *tables.WRITERS, "html", *exports)))

    def format_for(self, path: Path) -> str | None:
        return {**_FORMAT_OF_SUFFIX, **self.own_suffixes}.get(path.suffix.lower())

    def write(
        self,
        results: Results,
        target: Path | TextIO,
        format: str,
        *,
        athena: Path | None = None,
        date_order: str | None = None,
        tally: Counter[str] | None = None,
        **options: Any,
    ) -> None:
        """Write results as they come. A `tally` counts documents, their records, those to review, and failures."""
        if format not in self.formats:
            raise ClinsiftError(f"{format!r} is not a format for {self.job}. Choose from: {', '.join(self.formats)}.")
        for name, value in (("athena", athena), ("date_order", date_order)):
            if value and format not in _FORMATS_OF_OPTION[name]:
                raise ClinsiftError(f"The option {name} is for --format {' or '.join(_FORMATS_OF_OPTION[name])} only.")
        check_date_order(date_order)
        options = self._given(options)
        if tally is not None:
            results = self._counted(results, options, tally, marked=format != "jsonl")
        elif format != "jsonl":
            results = self._doubted(results)
        results = self.counting_doubts(results, format) if format in self.flagless else results
        statement, results = with_statement(results)
        if format == "omop" and self.omop:
            write_omop(results, target, self.omop, athena, date_order)
        elif format in tables.WRITERS:
            table_of = partial(self.table, **options)
            tables.WRITERS[format](tables.stamped_table(table_of, results) if statement else table_of(results), target)
        else:
            with text_output(target) as stream, stating(statement):
                self._write_text(results, stream, format, date_order, options)

    def to_dataframe(self, results: Results, **options: Any) -> "pandas.DataFrame":
        return tables.to_dataframe(self.table(self._doubted(results), **self._given(options)))

    def notebook_html(self, result: Annotated[Any]) -> str:
        result = self.with_doubts(result)
        return (self.notebook and self.notebook(result)) or page.notebook_card(result, self._report)

    def counting_doubts(self, results: Results, format: str) -> Iterator[Annotated[Any] | Failure]:
        """Pass results on to a format that cannot show doubts, and then warn of their number."""
        tally: Counter[str] = Counter()
        yield from self._counted(results, {}, tally, marked=False)
        if tally["to review"]:
            advice = f"The {format} format has no place for that; --format csv shows which, and why."
            warnings.warn(f"Records that need review: {tally['to review']:,}. {advice}", stacklevel=2)

    def _doubted(self, results: Results) -> Results:
        return (result if isinstance(result, Failure) else self.with_doubts(result) for result in results)

    def _counted(self, results: Results, options: Mapping[str, Any], tally: Counter[str], *, marked: bool) -> Results:
        """Counting needs each result's doubts, so it can also pass them on `marked` with those."""
        for result in results:
            if isinstance(result, Failure):
                tally["failed"] += 1
                yield result
                continue
            doubted = self.with_doubts(result)
            flags = [record.needs_review for record in self.shown(doubted, **options)]
            tally.update({"documents": 1, "records": len(flags), "to review": sum(flags)})
            yield doubted if marked else result

    @property
    def _report(self) -> Report:
        return self.report or Report(self.job.capitalize(), partial(page.plain_card, table_of=self.table))

    def _given(self, options: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in options.items() if value}
        if foreign := [name for name in given if name not in self.options]:
            raise ClinsiftError(f"The option {foreign[0]} is not for the {self.job} job.")
        return given

    def _write_text(
        self, results: Results, stream: TextIO, format: str, date_order: str | None, options: Mapping[str, Any]
    ) -> None:
        if format in self.own_formats:
            self.own_formats[format](results, stream, **options)
        elif format == "fhir" and self.fhir:
            write_fhir(results, stream, self.fhir, date_order)
        elif format == "html":
            page.write_report(results, stream, self._report)
        else:
            stream.writelines(json_line(result_to_json(result) | _stamp_fields(result)) for result in results)
