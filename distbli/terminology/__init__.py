"""The terms of a parallel text: which they are, how each is translated, and where that varies."""
