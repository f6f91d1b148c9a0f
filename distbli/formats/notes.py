"""Warnings about a file: one for each kind, with a count and the first place."""


class Notes:
    def __init__(self, name: str) -> None:
        self.name, self.unit = name, "line"
        self._counted: dict[str, list[int]] = {}
        self._general: list[str] = []

    def at(self, place: int) -> str:
        """The start of a message about one line or row."""
        return f"{self.name}, {self.unit} {place}"

    def count(self, what: str, place: int) -> None:
        self._counted.setdefault(what, [0, place])[0] += 1

    def count_undecodable(self, places: list[int], rows: int) -> None:
        if is_misdecoded(len(places), rows):
            for place in places:
                self.count("undecodable bytes became U+FFFD; check data.encoding", place)

    def add(self, message: str) -> None:
        self._general.append(f"{self.name}: {message}")

    def messages(self) -> tuple[str, ...]:
        counted = [
            f"{self.name}: {what} ({count:,} {self.unit}{'s' * (count > 1)}, "
            f"first at {self.unit} {first})"
            for what, (count, first) in self._counted.items()
        ]
        return (*counted, *self._general)


def is_misdecoded(undecodable: int, rows: int) -> bool:
    """Published vectors and wordnets have a stray U+FFFD; a file in another encoding has many."""
    return undecodable > rows / 1000


def shown(text: str) -> str:
    """A piece of a file, short and on one line, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
