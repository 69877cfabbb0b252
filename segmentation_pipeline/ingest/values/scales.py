"""Levels that have an order: degrees such as "Agree", ranges such as "$40K - $60K", and rates."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from segmentation_pipeline.headers.vocabulary import Vocabulary, words_of
from segmentation_pipeline.spelling import level_key

WORDS = Vocabulary("segmentation_pipeline.ingest.values", "scales.toml")

FEWEST, MOST = 3, 30  # levels: two have no order to speak of, and nobody is offered more
ASIDE, ASIDE_SHARE = 2, 0.35  # levels such as "Don't know" that may stand outside a scale

_POLES = {"top": 5.0, "bottom": -5.0, "negative": -2.0, "positive": 2.0}
_DEGREES = {"utterly": 2.0, "very": 1.5, "slightly": 0.25, "rather": 0.6}
_DAYS = {"year": 365.0, "quarter": 91.0, "month": 30.0, "week": 7.0, "day": 1.0}
_LENGTHS = {"minute": 1 / 1440, "hour": 1 / 24, **_DAYS}
_COUNTS = {"twice": 2, "two": 2, "three": 3, "four": 4, "six": 6}
_MULTIPLES = {
    **dict.fromkeys(("k", "kb", "thousand", "千", "тыс"), 1e3),
    **dict.fromkeys(("m", "mb", "mio", "million", "млн"), 1e6),
    **dict.fromkeys(("b", "bn", "gb", "mrd", "billion", "млрд"), 1e9),
    **{"万": 1e4, "亿": 1e8, "tb": 1e12, "": 1.0},
}
_AMOUNT = re.compile(
    r"((?:(?<![\w)\]+ ])-)?\d+(?:[.,' ]\d{3}(?!\d))*(?:[.,]\d+)?) ?"
    rf"(?:({'|'.join(filter(None, _MULTIPLES))})(?![a-z]))?"
)
_NUDGE = 1e-6

Scores = dict[str, float]


def learn_ranks(counts: Mapping[str, int]) -> dict[str, float]:
    """Ranks from 1 by `level_key`, for levels with these counts. Empty where they have no order."""
    if not FEWEST <= len(counts) <= MOST:
        return {}
    for scores in (scorer(list(counts)) for scorer in _SCORERS):
        steps, aside = sorted(set(scores.values())), counts.keys() - scores.keys()
        share = sum(counts[level] for level in aside) / sum(counts.values())
        if len(steps) >= FEWEST and len(aside) <= ASIDE and share <= ASIDE_SHARE:
            return {level_key(level): steps.index(score) + 1.0 for level, score in scores.items()}
    return {}


def extend_ranks(ranks: Mapping[str, float], levels: Sequence[str]) -> dict[str, float]:
    """With a place between or beyond the known ones for each answer that nobody gave before."""
    extended = dict(ranks)
    for new in sorted({level_key(level) for level in levels[: 2 * MOST]} - ranks.keys()):
        for scores in (scorer([*ranks, new]) for scorer in _SCORERS):
            if scores.keys() == {*ranks, new}:
                at, known = zip(*sorted((scores[key], ranks[key]) for key in ranks), strict=True)
                if list(known) == sorted(known):  # or the user has given another order
                    extended[new] = float(
                        np.interp(scores[new], at, known, known[0] - 1, known[-1] + 1)
                    )
                break
    return extended


def is_open_ended(text: str) -> bool:
    return bool(_beyond(text))


def _has(concept: str, words: str) -> bool:
    return bool(WORDS.finder(concept).search(words))


def _degrees(levels: Sequence[str]) -> Scores:
    """Every word has to be known, but for those that most levels share: "High school" is none."""
    split = {level: [w for w in words_of(level) if not w.isdigit()] for level in levels}
    known = WORDS.finder(*_POLES, *_DEGREES, "middle", "not", "filler")
    rest = {level: tuple(known.sub(" ", " ".join(words)).split()) for level, words in split.items()}
    shared = max(rest.values(), key=list(rest.values()).count)
    shared = shared if list(rest.values()).count(shared) > len(levels) / 2 else ()
    scores = {
        level: _degree(" ".join(split[level]), bool(shared))
        for level in levels
        if rest[level] in (shared, ())
    }
    return {level: score for level, score in scores.items() if score is not None}


def _degree(words: str, of_a_quality: bool) -> float | None:
    """`of_a_quality`: the levels share a word, such as "spicy", that may itself be the pole."""
    phrases = WORDS.finder("middle", *_POLES).findall(words)  # "below average" is no middle
    if any(WORDS.finder("middle").fullmatch(phrase) for phrase in phrases):
        return 0.0
    degree = next((factor for name, factor in _DEGREES.items() if _has(name, words)), 1.0)
    # In Polish "nie" is "not", and in German it is "never".
    poles = [name for name in _POLES if _has(name, words)]
    denied = _has("not", WORDS.finder("negative").sub(" ", words))
    if denied and "positive" in poles and "negative" not in poles:
        poles = ["positive"]
    elif denied and poles == ["bottom"]:
        poles, denied = (
            (["positive"], True) if degree != 1 and "fast" not in words else (poles, False)
        )
    if not poles and not (of_a_quality or degree != 1):
        return None
    pole = _POLES[poles[0] if poles else "positive"]
    if abs(pole) > _POLES["positive"]:
        return pole * (0.9 if degree < 1 else 1)
    if denied and degree == _DEGREES["very"] and _denial_leads(words):
        degree = _DEGREES["rather"]  # "not very" is mild, and "very not" is strong
    return pole * degree * (-1 if denied else 1)


def _denial_leads(words: str) -> bool:
    denial, very = (WORDS.finder(concept).search(words) for concept in ("not", "very"))
    return bool(denial and very and denial.start() < very.start())


def _amounts(level: str) -> list[float]:
    found = _AMOUNT.findall(level.casefold())
    last = _MULTIPLES[found[-1][1]] if found else 1.0
    amounts = [
        float(re.sub(r"[.,' ](?=\d{3}(?!\d))", "", text).replace(",", ".")) for text, _ in found
    ]
    # In "30-60k" the k is for both, and in "500-1k" it is not.
    return [
        amount * (_MULTIPLES[multiple] if multiple or amount > amounts[-1] else last)
        for amount, (_, multiple) in zip(amounts, found, strict=True)
    ]


def _beyond(level: str) -> int:
    """-1 for "under 18", 1 for "65+", else 0."""
    words = " ".join(words_of(level))
    if re.search("[<≤]", level) or _has("below", words):
        return -1
    return int(bool(re.search(r"[>≥]|[\dkKmM] ?\+", level)) or _has("above", words))


def _period(words: str) -> float | None:
    return next((days for name, days in _DAYS.items() if _has(name, words)), None)


def _units(level: str) -> list[float]:
    """The first length of time after each number, in days: "6 months to 1 year" has two."""
    parts = (" ".join(words_of(part)) for part in re.split(r"\d+", level))
    found = ([days for name, days in _LENGTHS.items() if _has(name, part)] for part in parts)
    return [each[0] for each in found if each]


def _ranges(levels: Sequence[str]) -> Scores:
    """They must not overlap, and one at least must be a range or open: "Plan 2" has no order."""
    spans, scores = {}, {}
    units = {level: _units(level) for level in levels}
    usual = max((unit for found in units.values() for unit in found), default=1.0)
    for level in levels:
        first, last = (units[level] or [usual])[0], (units[level] or [usual])[-1]
        amounts = _amounts(level) or [1.0] * bool(units[level] and _beyond(level))
        amounts = [*(each * first for each in amounts[:-1]), *(a * last for a in amounts[-1:])]
        if len(amounts) == 2 and amounts[0] < amounts[1]:
            spans[level] = amounts
        elif len(amounts) == 1:
            spans[level] = [amounts[0] + _beyond(level) * _NUDGE * max(abs(amounts[0]), 1)] * 2
        elif not amounts and _has("bottom", " ".join(words_of(level))):
            scores[level] = -np.inf
    ordered = sorted(spans, key=lambda level: sum(spans[level]))
    wide = [
        low < high or (_beyond(level) and level in (ordered[0], ordered[-1]))
        for level, (low, high) in spans.items()
    ]
    # The slack lets "12 months" meet "1 year".
    apart = all(
        spans[a][1] - spans[b][0] <= 0.02 * abs(spans[b][0]) + _NUDGE and spans[a] != spans[b]
        for a, b in pairwise(ordered)
    )
    counted = {re.sub(r"^\d+ ?|e?s$|e$", "", level.casefold()) for level in spans}
    are_counts = len(counted) == 1 and min(counted).isalpha()  # "1 star", "2 stars"
    if not ((any(wide) or are_counts) and apart):
        return {}
    lowest = min((low for low, _ in spans.values()), default=0.0) - 1
    return dict.fromkeys(scores, lowest) | {level: sum(span) / 2 for level, span in spans.items()}


def _rates(levels: Sequence[str]) -> Scores:
    """Times a day. "Monthly" beside "Yearly" may be a contract, so some level has to say more."""
    scores, telling = {}, False
    for level in levels:
        words = " ".join(words_of(level))
        counts = _amounts(level) or [n for word, n in _COUNTS.items() if word in words.split()]
        count, times = float(np.mean(counts or [1])), _has("times", words)
        if (days := _period(words)) and (times or _has("every", words) or not counts):
            rate = count / days if times else 1 / (max(count, _NUDGE) * days)
            scores[level] = rate * 1.2 ** _beyond(level)
            telling |= times or days == 1
        elif _has("bottom", words) or _has("negative", words):
            scores[level], telling = 0.0 if _has("bottom", words) else _NUDGE, True
    return scores if telling else {}


_SCORERS: tuple[Callable[[Sequence[str]], Scores], ...] = (_rates, _ranges, _degrees)
