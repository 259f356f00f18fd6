"""Results of the medication job as tables and as words."""
