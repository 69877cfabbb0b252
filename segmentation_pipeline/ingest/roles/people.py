"""Columns of people's names, which may recur as often as a category's levels do."""

import re
from functools import cache
from importlib import import_module

from segmentation_pipeline.headers.name import WORDS, Key
from segmentation_pipeline.ingest.roles.sample import ColumnSample

MOST = 0.7
FEWEST = 8  # different values; fewer may well be brands or towns that are named after people
MANY = 60  # more different proper nouns than any category has that is worth clustering on
LISTED_SHARE = 0.5  # of the different values; among towns and brands, up to a third are names
LOOKED_UP = 200
_PROPER = (
    r"^\p{Lu}[\pL\pM'’.-]+(,? [\pL\pM'’.-]+){0,3}$|^[\p{Han}\p{Katakana}\p{Hiragana} 　]{1,8}$"  # noqa: RUF001
)
_LOWER = r"^[\pL\pM'.-]+( [\pL\pM'.-]+){0,2}$"
_FULL_NAME = r"^\p{Lu}[\pL\pM'.-]*,?( [\pL\pM'.-]+){0,2} \p{Lu}[\pL\pM'.-]+$"
_LOCALES = "en_US en_GB en_IN de_DE fr_FR es_ES pt_BR it_IT nl_NL pl_PL ru_RU zh_CN ja_JP tr_TR"
SENSITIVE = ("sensitive", "plainly_sensitive")
_PEOPLE = ("person", "customer", "holder")


def holds_names(sample: ColumnSample) -> bool:
    name = sample.name
    if sample.share(r"\pL") < MOST or sample.holds_dates:
        return False
    whose = f"(.*{WORDS.pattern(*_PEOPLE, 'bearer')}s?)?{WORDS.pattern('name')}\\d*"
    named = re.fullmatch(whose, name.joined) or name.says_only("name", beside=(*_PEOPLE, "bearer"))
    if named or (name.has("personal_name") and not name.ends_in("label", "place", "measure")):
        may_be_choice = "login" in name.words or (
            sample.distinct == 2 and sample.share(r"^\pL$") == 1
        )
        return not may_be_choice or sample.uniqueness > MOST
    of_person = name.ends_in(*_PEOPLE) or name.key >= Key.PLAIN
    if of_person and sample.share(_FULL_NAME) >= MOST and not name.has("outcome"):
        return sample.distinct >= FEWEST or sample.uniqueness > MOST or _listed(sample) >= 0.3
    if sample.distinct < FEWEST or name.has("label", "thing", "place", *SENSITIVE, "list"):
        return False
    is_proper = sample.share(_PROPER) >= MOST and sample.share(r"^\p{Lu}{2,5}$") < 0.5
    if is_proper and sample.distinct > MANY and name.key < Key.PLAIN:
        return True
    if not is_proper and sample.share(_LOWER) < MOST:
        return False
    return _listed(sample) >= (LISTED_SHARE if is_proper else MOST)


def _listed(sample: ColumnSample) -> float:
    texts = sample.texts[:LOOKED_UP].to_pylist()
    return sum(map(_is_listed, texts)) / len(texts)


def _is_listed(text: str) -> bool:
    """Whether it begins with a known name."""
    words = re.split(r"[\s,-]+", text.casefold())
    if re.fullmatch(r"[\u3400-\u9fff]{2,5}", text):
        return text[:2] in _names() or (
            len(text) <= 3 and text[0] in _names() and text[-1] not in "市省区县州県"
        )
    return words[0] in _names()


@cache
def _names() -> frozenset[str]:
    """Faker's lists of common first and last names. Few tables get as far as this import."""
    found: set[str] = set()
    for locale in _LOCALES.split():
        provider = import_module(f"faker.providers.person.{locale}").Provider
        for key, names in vars(provider).items():
            if re.match("(first|last|male_last|unisex_last)_name", key) and isinstance(
                names, tuple | list | dict
            ):
                found.update(n if isinstance(n, str) else n[0] for n in names)
    return frozenset(name.casefold() for name in found)
