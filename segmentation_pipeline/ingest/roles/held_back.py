"""Columns that can be read, but that segments should not rest on."""

from collections.abc import Mapping

import numpy as np

from segmentation_pipeline.columns import Reason
from segmentation_pipeline.headers.name import Name
from segmentation_pipeline.ingest.roles.kinds import FEW_CODES
from segmentation_pipeline.ingest.roles.sample import ColumnSample
from segmentation_pipeline.ingest.values.scales import learn_ranks

FEW_LEVELS = 12
SENSITIVE_SHARE = 0.5  # of the values; the rest may be "single", "other" or "white"
SURVEY_MARKS = 3  # a tool's own columns, or worded scales, that show a table to be a survey
MEAN_WEIGHT = (0.7, 1.4)  # weights are scaled to average 1, and filtering moves that a little
_BESIDE = ("customer", "holder", "key", "sensitive_level")


def is_sensitive(sample: ColumnSample) -> bool:
    """By the whole header, since "health and beauty" is an interest, or by the values."""
    name = sample.name
    if len(sample.amounts) > FEW_CODES:  # spend on health, or on clothes for women
        return False
    if sample.distinct <= 2 and name.says_only("sensitive_level", beside=_BESIDE):
        return True
    if name.has("plainly_sensitive") and not name.is_quantity:
        return True
    # An account's health is a score. A genre is a gender in French, and the values show which.
    of_account = name.last in ("health", "disabled") and name.has("customer", "holder")
    if name.says_only("sensitive", beside=_BESIDE) and not of_account and name.last != "genre":
        return True
    if sample.distinct <= 2 and Name(" ".join(name.words[:1])).says_only("sensitive"):
        return len(name.words) == 2 and name.words[0] != "health"  # one-hot, as in race_white
    if sample.distinct > FEW_LEVELS or not sample.is_text or name.has("label"):
        return False
    levels = [Name(text) for text in sample.texts.to_pylist()]
    telling = np.array([level.says_only("sensitive_level") for level in levels], bool)
    initials = {level.joined for level in levels} - {"u", "x", "d", "o", "unknown", "other"}
    by_words = telling.sum() > 1 and sample.counts[telling].sum() >= SENSITIVE_SHARE * sample.filled
    return by_words or initials in ({"m", "f"}, {"m", "w"}, {"h", "f"}, {"h", "m"}, {"м", "ж"})


def tools_own(samples: Mapping[str, ColumnSample]) -> dict[str, Reason]:
    """Survey weights, and what the exporting tool wrote down for itself."""
    marks = [n for n, each in samples.items() if each.name.says_only("survey_tool", "respondent")]
    by_tool = len(marks) >= SURVEY_MARKS and any(samples[n].name.has("respondent") for n in marks)
    short = (each for each in samples.values() if each.is_text and each.distinct <= FEW_LEVELS)
    is_survey = by_tool or (
        marks and sum(bool(learn_ranks(s.tally)) for s in short) >= SURVEY_MARKS
    )
    found = dict.fromkeys(marks if is_survey else (), Reason.BOOKKEEPING)
    for name, sample in samples.items():
        if sample.name.says_only("bookkeeping", beside=("date", "customer", "holder", "measure")):
            found[name] = Reason.BOOKKEEPING
        elif _is_weight(sample):
            found[name] = Reason.WEIGHT
    return found


def _is_weight(sample: ColumnSample) -> bool:
    name = sample.name
    if not (name.has("weight") or name.joined.endswith(("wgt", "wght", "weight"))):
        return False
    if not len(sample.amounts) or sample.amounts[0] < 0:
        return False
    values = sample.numbers.values
    mean = np.average(values[np.isfinite(values)], weights=sample.counts[np.isfinite(values)])
    is_plain = name.says_only("weight") or len(name.words) == 1 or abs(mean - 1) < 0.05
    return name.has("sampling") or (is_plain and MEAN_WEIGHT[0] <= mean <= MEAN_WEIGHT[1])
