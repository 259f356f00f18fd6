"""Terminologies: built-in and imported names, with exact and fuzzy look-up."""
