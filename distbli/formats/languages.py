"""Other names of a language: its ISO 639-3 code in a wordnet, its English name in a header."""

_TABLE = """
ar arb,ara arabic; bg bul bulgarian; ca cat catalan; cs ces czech; da dan danish; de deu german;
el ell greek; en eng english; es spa spanish; et est estonian; eu eus basque; fa fas persian;
fi fin finnish; fr fra french; gl glg galician; he heb hebrew; hi hin hindi; hr hrv croatian;
hu hun hungarian; id ind indonesian; is isl icelandic; it ita italian; ja jpn japanese;
ko kor korean; lt lit lithuanian; lv lav,lvs latvian; mk mkd macedonian; ms zsm,msa malay;
nb nob norwegian; nl nld dutch; nn nno nynorsk; no nob,nor norwegian; pl pol polish;
pt por portuguese; ro ron romanian; ru rus russian; sk slk slovak; sl slv slovenian;
sq als,sqi albanian; sv swe swedish; th tha thai; tr tur turkish; uk ukr ukrainian;
vi vie vietnamese; zh cmn,zho chinese
"""
_ALIASES = {
    code: [*codes.split(","), name] for code, codes, name in map(str.split, _TABLE.split(";"))
}


def aliases(language: str) -> list[str]:
    """The lower-case names that may stand for `language`: itself first, then its codes and name."""
    language = language.lower()
    base = language.replace("_", "-").partition("-")[0]
    for code, others in _ALIASES.items():
        if base == code or (base not in _ALIASES and base in others):
            return list(dict.fromkeys([language, code, *others]))
    return list(dict.fromkeys([language, base]))
