"""Turns text in any script into terms that can be matched."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby, pairwise

import Stemmer  # type: ignore[import-not-found]

STEM_LETTERS = 7
"""Cutting a stem to this length joins most inflections in the languages whose stemmer is not tried."""
_STEMMERS = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
# These put no spaces between words, or attach particles to them, so pairs of characters are matched instead.
_PAIRED = frozenset({"CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "IDEOGRAPHIC"})
_COMMON = frozenset(
    """a about after all also an and any are as at be been before but by can could did do does don for from had has
    have he her his how i if in into is it its just me must my no not of on only or our please s she should so some t
    than that the their them then there these they this those to too us use used uses using was we were what when where
    which while who why will with would you your
    aber auch auf aus bei bitte das dem den der des die ein eine einen einer es fur ich im ist mit nach nicht oder sich
    sie sind und von vor werden wie wir wird zu zum zur
    au aux avec ce ces d dans de du elle en est et il je l la le les ne nous par pas pour qu que qui sont sur un une
    al como con del el las lo los para por se su una y com da dos e em na nao o um uma che di gli non per sono
    dat een het niet op van voor zijn
    а в во для же за и из или к как на не но о от по при с то у что это
    في من على إلى عن أن का की के को में से है हैं और पर""".split()  # noqa: RUF001, SIM905
)


def terms(text: str) -> dict[str, str]:
    """Each term, in order of appearance, with a word of the text that gave it."""
    found: dict[str, str] = {}
    for word in dict.fromkeys(unicodedata.normalize("NFKC", text).translate(_SEPARATED).split()):
        for term, source in _terms_of(word):
            found.setdefault(term, source)
    return found


class _Separated(dict[int, str]):
    """For `str.translate`. Unlike `\\w`, this keeps the vowel signs that Indic and Thai words are made of."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Cf" or (
            category == "Mn" and _script(character) in ("ARABIC", "HEBREW", "COMBINING", "VARIATION")
        ):
            kept = ""
        elif category[0] not in "LMN":
            kept = " "
        elif _script(character) in ("LATIN", "GREEK"):
            kept = (
                "i" if character == "\N{LATIN SMALL LETTER DOTLESS I}" else unicodedata.normalize("NFD", character)[0]
            )
        else:
            kept = character
        return self.setdefault(code, kept)


_SEPARATED = _Separated()


@lru_cache(maxsize=1 << 16)
def _terms_of(word: str) -> tuple[tuple[str, str], ...]:
    if word.isascii():
        return tuple(_stemmed(word, "LATIN"))
    runs = [(paired, "".join(run)) for paired, run in groupby(word, lambda character: _script(character) in _PAIRED)]
    return tuple(pair for paired, run in runs for pair in (_pairs(run) if paired else _stemmed(run, _script(run[0]))))


def _stemmed(word: str, script: str) -> Iterator[tuple[str, str]]:
    for part in (word, *_humps(word)):
        folded = part.casefold()
        if folded in _COMMON:
            continue
        if script == "ARABIC":  # The stemmer cuts a word differently with its article than without.
            folded = folded.removeprefix("\N{ARABIC LETTER ALEF}\N{ARABIC LETTER LAM}") or folded
        stem = _stemmer(_STEMMERS[script]).stemWord(folded) if script in _STEMMERS else folded
        # An identifier such as `parseConfig` or `sha256sum` means nothing when cut short.
        is_plain = part.isalpha() and (part[1:].islower() or part.isupper() or not part.isascii())
        yield (stem[:STEM_LETTERS] if is_plain else stem), folded


def _humps(word: str) -> list[str]:
    if word[1:].islower() or word.isupper():
        return []
    cuts = [
        index
        for index in range(1, len(word))
        if word[index].isupper() and (word[index - 1].islower() or word[index + 1 : index + 3].islower())
    ]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])] if cuts else []


def _pairs(run: str) -> Iterator[tuple[str, str]]:
    """Pairs of hiragana are grammar, and are left out."""
    for pair in [run[index : index + 2] for index in range(max(len(run) - 1, 1))]:
        if any(_script(character) != "HIRAGANA" for character in pair):
            yield pair, pair


@cache
def _script(character: str) -> str:
    return unicodedata.name(character, "").replace("-", " ").partition(" ")[0]


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
