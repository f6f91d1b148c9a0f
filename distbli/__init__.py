"""Bilingual dictionaries in bulk from monolingual word vectors."""
