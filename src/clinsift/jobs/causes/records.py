"""A coded certificate."""

from dataclasses import dataclass, field

from clinsift.core import OPTIONAL, Annotated


@dataclass(frozen=True, slots=True)
class Alternative:
    code: str
    score: float


@dataclass(frozen=True, slots=True)
class Cause:
    """One condition on a line. `code` is None where the text was not understood; `mention` is its position."""

    text: str = field(repr=False)
    code: str | None
    score: float = 1.0
    alternatives: tuple[Alternative, ...] = ()
    title: str | None = None
    mention: int | None = None
    needs_review: bool = False
    review: tuple[str, ...] = field(default=(), metadata=OPTIONAL)
    drug: str | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, slots=True)
class Line:
    """`line` is Ia, Ib and so on in part I, and II for each line of part II."""

    line: str
    causes: tuple[Cause, ...]


@dataclass(frozen=True, slots=True)
class Step:
    """A rule that was applied, and the tentative underlying cause after it."""

    rule: str
    code: str | None
    note: str


@dataclass(frozen=True, slots=True)
class Underlying:
    """`injury` is the main injury, where the underlying cause is external."""

    code: str | None
    rules: tuple[str, ...] = ()
    title: str | None = None
    trace: tuple[Step, ...] = ()
    injury: str | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, slots=True)
class CodedCertificate:
    """`review` gives every reason why a coder should look at it. `drugs` names what poisoned, in English."""

    lines: tuple[Line, ...]
    underlying: Underlying
    needs_review: bool = False
    review: tuple[str, ...] = ()
    manner: str | None = field(default=None, metadata=OPTIONAL)
    drugs: tuple[str, ...] = field(default=(), metadata=OPTIONAL)


Coded = Annotated[CodedCertificate]  # a certificate with its one record
