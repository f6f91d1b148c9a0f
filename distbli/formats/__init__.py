"""Vectors, dictionaries, wordnets and corpora, in and out."""
