"""Readers and writers of documents, results and gold annotations."""
