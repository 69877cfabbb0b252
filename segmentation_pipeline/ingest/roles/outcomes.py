"""Columns whose names mark an outcome, or something that is known only with the outcome."""

from collections.abc import Collection

from segmentation_pipeline.headers.name import WORDS, Name

_TIMED = {"days", "d", "m", "month", "year", "value"}
_HORIZON = {*_TIMED, "next", "in", "within"}


def is_outcome(name: Name, values: int, beside: Collection[Name]) -> bool:
    """`values` is how many different ones it has, and `beside` the table's other names."""
    if "y" in name.words:
        is_coordinate = values > 2 and any(other.joined == "x" for other in beside)
        if name.joined == "y" or not name.has("churn"):
            return name.joined == "y" and not is_coordinate
    core = Name(" ".join(word for word in name.words if word not in _HORIZON).removeprefix("is"))
    if values <= 2:
        is_event = core.says_only(
            "event", "ending", beside=("customer", "outcome", "record", "order")
        )
        if is_event or (name.has("churn") and not name.has("forecast", "why")):
            return True
    timed = values > 2 and not _TIMED.isdisjoint(name.words)
    is_one_word = len(core.joined) <= len("abwanderung")  # and not a compound such as churnscore
    alone = core.says_only("outcome", beside=("customer",)) or (
        core.says_only("churn", beside=("customer", "outcome"))
        and (is_one_word or len(core.words) > 1)
    )
    return alone and not timed and not _is_compound(core)


def _is_compound(name: Name) -> bool:
    return any(
        word.startswith("churn") and word not in ("churn", "churned", "churner")
        for word in name.words
    )


def is_hindsight(name: Name, outcomes: Collection[Name]) -> bool:
    """Whether the name gives an outcome away: a churn score, a cancellation date or reason."""
    if name.has("churn"):
        return True
    dated = (
        name.has("date")
        or not {"at", "on", "am", "time"}.isdisjoint(name.words[1:])
        or name.joined.endswith("日")
    )
    if (
        name.has("ending")
        and (dated or name.has("why") or name.words[0] == "data")
        and not name.is_measure
    ):
        return True
    stems = _stems(name)
    tells = dated or name.has("why", "forecast")
    return tells and bool(stems) and any(stems == _stems(outcome) for outcome in outcomes)


def _stems(name: Name) -> set[str]:
    aside = WORDS.finder("forecast", "why", "date", "filler", "customer")
    words = aside.sub(" ", " ".join(name.words)).split()
    return {word[:5] for word in words if word not in (*_HORIZON, "at", "on")}


def is_verdict(name: Name) -> bool:
    """Whether the name is that of a model's output or of a record's final state."""
    return name.has("forecast", "why", "date") or name.last in ("status", "at", "on")
