"""Text files and tables as people save them. Notes, annotations and term lists are all read through here."""
