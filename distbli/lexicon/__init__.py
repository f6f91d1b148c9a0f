"""Words across languages: concepts, found from the dictionaries of many pairs."""
