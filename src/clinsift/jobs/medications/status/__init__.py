"""Whether a drug is taken: rules over the cues of `cues.tsv`, and a learned second opinion."""
