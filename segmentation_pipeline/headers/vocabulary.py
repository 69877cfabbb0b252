"""Splitting text into words, and finding a data file's words among them."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, which have no gaps between words
_GAPS = re.compile(
    r"[\s_.]+|(?<=[a-zß-ÿа-я]{2})(?=[A-ZÀ-ÞА-Я0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
    r"|(?<=[A-Z][a-z])(?=[A-Z])"
)
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W\d_{_UNSPACED}]+|\d+")


def split(text: str) -> list[str]:
    """`OrderValue` and `order_value` both have two parts. Case and punctuation are kept."""
    return [part for part in _GAPS.split(text) if part]


def words_of(text: str) -> tuple[str, ...]:
    """In lower case, and without accents or punctuation."""
    return tuple(_WORD.findall(_fold(" ".join(split(text.replace("#", " no "))))))


def _fold(text: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.replace("º", "o")))
    return unicodedata.normalize("NFC", bare).casefold().replace("ł", "l")


class Vocabulary:
    """A TOML file with a table for each concept, in which each language lists its words."""

    def __init__(self, package: str, name: str) -> None:
        self._file = files(package).joinpath(name)
        self.pattern, self.finder = cache(self._pattern), cache(self._finder)
        self._concepts = cache(lambda: tomllib.loads(self._file.read_text(encoding="utf-8")))

    def _entries(self, concepts: tuple[str, ...]) -> list[str]:
        lines = (line for concept in concepts for line in self._concepts()[concept].values())
        entries = {_fold(entry).strip() for line in lines for entry in line.split(",")}
        return sorted(entries, key=lambda entry: (-len(entry), entry))

    def _pattern(self, *concepts: str) -> str:
        """Any of their entries, within words that are joined by spaces or by nothing."""
        return "(?:" + "|".join(map(_expression, self._entries(concepts))) + ")"

    def _finder(self, *concepts: str) -> re.Pattern[str]:
        """Any of their entries, as whole words."""
        entries = self._entries(concepts)
        anywhere = [_expression(each) for each in entries if re.search(f"[{_UNSPACED}]", each)]
        spaced = [_expression(each) for each in entries if not re.search(f"[{_UNSPACED}]", each)]
        return re.compile("|".join([rf"(?<!\S)(?:{'|'.join(spaced)})(?!\S)", *anywhere]))


def _expression(entry: str) -> str:
    pieces = re.findall(rf"\*|{_WORD.pattern}| ", entry)
    spaced = "".join({"*": r"\S*", " ": " ?"}.get(piece, piece) for piece in pieces)
    return re.sub(rf"(?<=[{_UNSPACED}])(?=\d)|(?<=\d)(?=[{_UNSPACED}])", " ?", spaced)
