"""From a document to a `Note`, with word lists and patterns alone."""
