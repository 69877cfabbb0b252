"""Columns whose names mark an outcome, or something that is known only with the outcome."""

import re
from collections.abc import Collection

from segmentation_pipeline.headers.name import Name, vocabulary

_LEAVING = "churn(ed|er)?|attrition|attrited"
_ANY_KIND = re.compile(f"{_LEAVING}|y|target|label|response|outcome")
# These are outcomes as a yes or no. As a count, `cancelled` is behaviour like any other.
_YES_OR_NO = re.compile(
    "exited|responded|converted|conversion|cancell?ed|defaulted|retained|renewed|left|lapsed"
    "|terminated|defaultpayment|leftcompany|leftbank"
)
_FILLER = vocabulary(
    "is has did will flag flg ind indicator status value yn binary bool customer variable var "
    "class next month year in within days d m"
)
_HINDSIGHT = vocabulary(
    "score prob proba probability propensity risk likelihood pred predicted prediction date dt "
    "reason category cause at on"
)
_ENDING = re.compile(r"cancel\w*|exit(ed)?|terminat\w+|closure|deactivat\w+|leaving|left")


def is_outcome(name: Name, values: int, beside: Collection[Name]) -> bool:
    """`values` is how many different ones it has, and `beside` the table's other names."""
    words = [word for word in name.words if word not in _FILLER and not word.isdigit()]
    if len(words) > 1:
        words = [word for word in words if word != "label"]
    core = "".join(words)
    if core == "y":
        is_coordinate = values > 2 and any(other.joined == "x" for other in beside)
        return name.joined == "y" and not is_coordinate
    timed = name.has(vocabulary("days d m month year value")) and values > 2
    if _ANY_KIND.fullmatch(core.removeprefix("is")) and not timed:
        return True
    return values <= 2 and bool(_YES_OR_NO.fullmatch(core) or re.search(_LEAVING, core))


def hindsight_reason(name: Name, outcomes: Collection[Name]) -> str | None:
    """Why the name gives an outcome away: a churn score, a cancellation date or reason."""
    if re.search(_LEAVING, name.joined):
        return "describes churn, so it would give that outcome away"
    if not name.has(_HINDSIGHT):
        return None
    if name.last in ("date", "dt", "reason", "at", "on") and any(
        map(_ENDING.fullmatch, name.words)
    ):
        return "is known only once a customer has left, so it would give that outcome away"
    stems = {word[:5] for word in name.words if word not in _HINDSIGHT | _FILLER}
    for outcome in outcomes:
        if stems and stems == {word[:5] for word in outcome.words if word not in _FILLER}:
            return f'describes the outcome "{outcome.text}", so it would give it away'
    return None


def is_verdict(name: Name) -> bool:
    """Whether the name is that of a model's output or of a record's final state."""
    return name.has(_HINDSIGHT | {"status"})
