"""The report of a batch, and one result for a notebook."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TextIO

from markupsafe import Markup

from clinsift.core import Annotated, Failure
from clinsift.io.report.highlights import Mark, highlighted
from clinsift.io.report.templates import in_notebook, render, template
from clinsift.io.writing.stamps import Results
from clinsift.io.writing.tables import Table

_STYLESHEET = "io/report/report.css"


class Card(NamedTuple):
    """One document in a report. Its `template` extends io/report/card.html, and is given `result` and the `context`."""

    template: str
    to_review: int
    context: Mapping[str, Any]

    def article(self, result: Annotated[Any]) -> Markup:
        return render(self.template, result=result, to_review=self.to_review, **self.context)


class Report(NamedTuple):
    """`key` gives what each CSS class of a highlight means."""

    title: str
    card: Callable[[Annotated[Any]], Card]
    key: Mapping[str, str] = {}


def write_report(results: Results, stream: TextIO, report: Report) -> None:
    totals = {"Documents": 0, "Records to review": 0, "Failed": 0}

    def articles() -> Iterator[Markup]:
        for result in results:
            totals["Documents"] += 1
            if isinstance(result, Failure):
                totals["Failed"] += 1
                yield render("io/report/failure.html", failure=result)
            else:
                card = report.card(result)
                totals["Records to review"] += card.to_review
                yield card.article(result)

    page = template("io/report/report.html")
    stream.writelines(
        page.generate(title=report.title, stylesheet=_STYLESHEET, key=report.key, articles=articles(), totals=totals)
    )


def notebook_card(result: Annotated[Any], report: Report) -> str:
    return in_notebook("clinsift-report", _STYLESHEET, report.card(result).article(result))


def plain_card(result: Annotated[Any], table_of: Callable[..., Table]) -> Card:
    """The text beside its rows of the job's table. Annotations without records are highlighted alone."""
    marks = (
        Mark(*span, "other", f"{mention.label} ({mention.source}, {mention.score:.2f})")
        for mention in result.mentions
        for span in mention.spans
    )
    table = table_of([result] if result.records else [])
    context = {"evidence": highlighted(result.document.text, marks), "headings": table.headings, "rows": table.rows}
    return Card("io/report/card.html", sum(record.needs_review for record in result.records), context)
