"""Listed names that the tagger passed over, although the words around them show a drug."""

from clinsift.jobs.medications.candidates import with_missed
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.phrases import without_overlaps
from clinsift.jobs.medications.reading.kinds import Kind, pattern
from clinsift.jobs.medications.records import DRUG
from clinsift.jobs.medications.status.cues import ENDING
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.context import context_of

_STRENGTH = pattern('DIGITS UNIT not_before("/") | DIGITS "/" DIGITS')
_AMOUNT = pattern("DIGITS UNIT")


def with_supported_names(note: Note, spans: list[TokenSpan]) -> list[TokenSpan]:
    tagged = {span.first for span in spans}
    if not (names := [hit for hit in note.hits if hit.label in ("drug", "drug?") and hit.first not in tagged]):
        return spans
    names = list(without_overlaps(names, spans))
    found = {name for name in names if _is_dosed(note, name) or _is_stopped(note, name)}
    drugs = [*found, *(span for span in spans if span.label == DRUG)]
    edges = {at for drug in drugs for at in (drug.first - 1, drug.stop)}
    return with_missed(spans, [name for name in names if name in found or _is_joined(note, name, edges)])


def _is_dosed(note: Note, name: TokenSpan) -> bool:
    """Find a brand with a strength, and a fluid after its volume: "500 mL NS"."""
    term = note.values[name.first]
    if term.drug_class == "infusion fluid":
        return bool(_AMOUNT.fullmatch(note.kinds, max(name.first - 2, 0), name.first))
    return term.kind == "brand" and bool(_STRENGTH.match(note.kinds, name.stop))


def _is_stopped(note: Note, name: TokenSpan) -> bool:
    """Find "gent discontinued" and "D/C calcium."."""
    (first, stop), norms, context = note.sentence_bounds(name.first), note.tokens.norms, context_of(note.language)
    cues = [cue for cue in context.cues(norms, "after", name.stop, stop) if cue.first == name.stop]
    if name.stop + 1 >= stop:
        cues += [cue for cue in context.cues(norms, "before", first, name.first) if cue.stop == name.first]
    return any(cue.role in ENDING for cue in cues)


def _is_joined(note: Note, name: TokenSpan, edges: set[int]) -> bool:
    """Find "amp and gent" and "ceftriaxone and albumin.". With more words after it, the name may be a test's."""
    joints = [at for at in (name.first - 1, name.stop) if at in edges and note.kinds[at : at + 1] == Kind.AND]
    joints = [at for at in joints if note.tokens.norms[at] != ","]
    return name.stop in joints or (bool(joints) and name.stop + 1 >= note.sentence_bounds(name.first)[1])
