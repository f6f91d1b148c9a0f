"""Dictionaries, glossaries and term lists, read and written."""
