"""Turning words into clean values."""

from clinsift.jobs.handover import tags
from clinsift.jobs.handover.entries import CLAUSE_REVIEW_BELOW, CORRECTED, MISPLACED, Entry, holding
from clinsift.jobs.handover.filling.clauses import Clause, has_content
from clinsift.jobs.handover.filling.context import is_about_relative
from clinsift.jobs.handover.identity import Detail
from clinsift.jobs.handover.identity.names import written
from clinsift.jobs.handover.words.numbers import with_digits
from clinsift.jobs.handover.words.transcript import Transcript
from clinsift.learn.features.pairs import TokenSpan

# The lead that a field's heading makes needless.
_LEADS = {tags.DIAGNOSIS: "admitted>", tags.HISTORY: "history>", tags.CHRONIC: "history>"}


def identity_entry(said: Transcript, span: TokenSpan, detail: Detail) -> Entry:
    value = detail.value
    if span.label not in (tags.AGE, tags.BED, tags.ROOM):
        value = written(said, max(span.first, detail.body), span.stop, said.vocabulary.words["name_particles"])
    return Entry(span.label, span.first, span.stop, value, review=[detail.doubt] if detail.doubt else [])


def clause_entry(said: Transcript, clause: Clause, *, is_others: bool) -> Entry:
    """The value leaves out "she is" and "came in with", unless the subject may be someone else."""
    first, stop = clause.first, clause.stop
    start = first if is_others else _past_lead(said, clause)
    doubts = {
        MISPLACED: clause.score < CLAUSE_REVIEW_BELOW,
        "may be about a relative": is_about_relative(said, stop - 1),
        CORRECTED: any(not said.says(cue.first, "also_plain") for cue in said.cues_in(first, stop + 1, "correction")),
    }
    return Entry(clause.role, first, stop, clean_text(said, start, stop), clause.score, holding(doubts))


def trimmed(said: Transcript, clause: Clause) -> Clause:
    """Leave out the "and so" that opens a clause, and the "and in" that leads on to an introduction."""
    first, stop = clause.first, clause.stop
    while first < stop - 1 and said.says(first, "openers") and not said.says(first, "now"):
        first += 1
    while stop > first + 1 and _leads_on(said, stop - 1):
        stop -= 1
    return clause._replace(first=first, stop=stop)


def _leads_on(said: Transcript, at: int) -> bool:
    is_continued = said.runs_on(at + 1) or said.says(at + 1, "titles")  # a line may wrap in "under Dr Lee"
    return is_continued and said.says(at, "empty") and said.says(at, "unfinished")


def _past_lead(said: Transcript, clause: Clause) -> int:
    at = said.past(clause.first, "trimmed")
    lead = at if said.opens_phrase(at, "plain_leads") else said.past(at, "before_lead")
    if lead < clause.stop and said.concepts[lead] == _LEADS.get(clause.role) and said.opens_phrase(lead, "plain_leads"):
        at = lead
        while at < clause.stop and (said.concepts[at] == said.concepts[lead] or said.says(at, "after_lead")):
            at += 1
    is_whole = has_content(said, at, clause.stop) and not said.says(at, "negation_endings")
    is_whole = is_whole and (at <= lead or said.concepts[at] not in ("day", "earlier"))  # "came in Tuesday with"
    return at if is_whole else clause.first


def clean_text(said: Transcript, first: int, stop: int) -> str:
    """Return the words with digits and without fillers, and with the signs that belong to them: "?PE", "94%"."""
    value = with_digits(said, first, stop)
    before, after = said.between(first)[-1:], said.between(stop)
    closing = after[: len(after) - len(after.lstrip("%+?°"))] or "%" * after.startswith(" %")
    value = before * (before in "?<>~↑↓" and not said.between(first).startswith("?")) + value + closing
    return "(" * (value.count(")") > value.count("(")) + value + ")" * (value.count("(") > value.count(")"))
