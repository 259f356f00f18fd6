"""A correction that overrides what a model knew for sure may be a slip, so it is flagged until others agree."""

from collections.abc import Collection

AGREEING = 3  # patients


def override_counts(supports: Collection[int]) -> dict[str, int]:
    """For the manifest, given how many patients' corrections support each override."""
    return {"learned": len(supports), "flagged": sum(support < AGREEING for support in supports)}
