"""Structured records from clinical free text, on your own CPU."""
