"""Computable dosage: a grammar finds the phrases, which become values, steps and doses."""
