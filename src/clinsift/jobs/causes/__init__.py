"""Death certificates: an ICD-10 code for every cause, and the underlying cause."""
