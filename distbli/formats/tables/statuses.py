"""What a term's status means, in our own words and in those of other tools."""

import re
from functools import lru_cache

from distbli.core.review import APPROVED, REJECTED

DRAFT = ""  # neither approved nor rejected
_APPROVING = ("approved", "preferred", "admitted", "recommended", "confirmed", "standardized")
_REJECTING = (
    *("rejected", "deprecated", "obsolete", "superseded", "forbidden", "prohibited", "banned"),
    *("notrecommended", "donotuse"),
)
_UNDECIDED = ("", "draft", "new", "pending", "proposed", "unprocessed", "provisionallyprocessed")
_STATUSES = (
    dict.fromkeys(_APPROVING, APPROVED)
    | dict.fromkeys(("legalterm", "regulatedterm"), APPROVED)  # TBX's
    | dict.fromkeys(_REJECTING, REJECTED)
    | dict.fromkeys(_UNDECIDED, DRAFT)
)


@lru_cache(1024)
def status_of(text: str) -> str | None:
    """APPROVED, REJECTED or DRAFT; None for a text that is no known status.

    `Not recommended`, `NOT_RECOMMENDED` and `deprecatedTerm-admn-sts` are all REJECTED.
    """
    if text.strip() and not any(map(str.isalpha, text)):
        return None
    word = re.sub(r"[\s_-]", "", text.lower()).removesuffix("admnsts")
    return _STATUSES.get(word, _STATUSES.get(word.removesuffix("term") or word))
