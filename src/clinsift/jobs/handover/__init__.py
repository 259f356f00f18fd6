"""Nursing handover: from what the nurse said to a filled form."""
