"""Medication events: drugs with their dosage, reason and status."""
