"""External causes. Each is a mechanism, which we name by its code as an accident, and an intent."""

from collections.abc import Sequence

from clinsift.jobs.causes.relations import Relations

ACCIDENT = "accident"
INTENTS = (ACCIDENT, "suicide", "homicide", "undetermined")
_SEVERAL_DRUGS, UNNAMED_DRUG = "X44", "T50.9"


def intent_of(code: str, relations: Relations) -> str | None:
    """None for a disease, an injury, medical care or war."""
    return relations.result("intent", code)


def mechanism_of(code: str, relations: Relations) -> str:
    return relations.result(ACCIDENT, code) or code


def after_fall(code: str, relations: Relations) -> str:
    """A drowning has another code if it followed a fall."""
    return relations.result("after_fall", code) or code


def with_intent(code: str, intent: str, relations: Relations) -> str:
    if intent_of(code, relations) in (None, intent):
        return code
    mechanism = mechanism_of(code, relations)
    return relations.result(intent, mechanism) or mechanism


def stated_intent(codes: Sequence[str], manner: str | None, relations: Relations) -> str | None:
    """The manner of death, or else the first intent among the codes that is not an accident."""
    if manner in INTENTS:
        return manner
    return next((intent for code in codes if (intent := intent_of(code, relations)) in INTENTS[1:]), None)


def external_cause(start: str, codes: Sequence[str], intent: str | None, relations: Relations) -> str:
    """Say as exactly as the certificate's `codes` allow what caused an injury, or what an external cause was.

    An external cause that is given keeps its own intent, and WHO takes an unstated one for an accident.
    """
    sets = relations.sets
    given = _given(start, codes, relations)
    injury = start if start in sets["injury"] else main_injury(codes, relations, given)
    cause = given or (injury and relations.result("implies", injury)) or start
    if injury and mechanism_of(cause, relations) in sets["poison_exposure"]:
        cause = _of_poisons(injury, codes, cause, relations)
    if injury and injury in sets["sequela"]:
        cause = relations.result("past", cause) or cause
    own = intent_of(start, relations) or (given and intent_of(given, relations))
    return with_intent(cause, own or intent or ACCIDENT, relations)


def main_injury(codes: Sequence[str], relations: Relations, external: str | None = None) -> str | None:
    """The gravest injury that the external cause explains, and of several drugs the most dangerous."""
    injuries = [code for code in codes if code in relations.sets["injury"]]
    explained = (code for code in injuries if not external or explains(external, code, relations))
    return min(explained, key=lambda code: int(relations.result("gravity", code) or 0), default=None)


def explains(external: str, injury: str, relations: Relations) -> bool:
    """Cold does not break a skull, and a fall does not poison."""
    mechanism = mechanism_of(external, relations)
    if "causes_only" in relations.rules(mechanism):
        return relations.holds("causes_only", mechanism, injury)
    return "caused_only_by" not in relations.rules(injury) or relations.holds("caused_only_by", injury, mechanism)


def _given(start: str, codes: Sequence[str], relations: Relations) -> str | None:
    """The external cause on the certificate that names a mechanism, in its most exact form."""
    sets = relations.sets
    named = [code for code in (start, *codes) if code in sets["external"] and code not in sets["no_mechanism"]]
    if start in sets["injury"]:
        fitting = [code for code in named if explains(code, start, relations)]
    else:
        fitting = [code for code in named if code not in sets["medical_care"]]
    if not fitting:
        return None
    return next((exact for _, exact in relations.combined("specific", fitting[0], fitting)), fitting[0])


def _of_poisons(injury: str, codes: Sequence[str], cause: str, relations: Relations) -> str:
    """WHO's rule for several substances: alcohol yields to a drug, and drugs of different categories give X44."""
    sets = relations.sets
    if injury not in sets["drug"] and injury not in sets["alcohol_or_unnamed"]:
        return cause
    named = (code for code in (injury, *codes) if code in sets["drug"] and code != UNNAMED_DRUG)
    drugs = {relations.result("implies", code) for code in named}
    if len(drugs) > 1 or (not drugs and UNNAMED_DRUG in codes and injury != UNNAMED_DRUG):
        return _SEVERAL_DRUGS
    return next(filter(None, drugs), cause)
