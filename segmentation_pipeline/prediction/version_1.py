"""A `model.json` of format version 1, as today's record."""

import datetime as dt
import re
from typing import Any

import numpy as np

from segmentation_pipeline.columns import Reason
from segmentation_pipeline.ingest.values.written import are_thousands
from segmentation_pipeline.storage.schemas import FORMAT_VERSION

# It stored each reason as a sentence. The first of these that begins one applies.
_REASONS = {
    "set in the settings": Reason.GIVEN,
    "named as an outcome": Reason.OUTCOME,
    "named as": Reason.NAMED_ID,
    "a code that": Reason.SERIAL_ID,
    "numbers": Reason.NUMBERS,
    "a flag": Reason.FLAG,
    "codes": Reason.CODES,
    "words": Reason.WORDS,
    "dates": Reason.DATES,
    "lists": Reason.NESTED,
    "empty": Reason.EMPTY,
    "constant": Reason.CONSTANT,
    "a saved row": Reason.ROW_NUMBER,
    "a running": Reason.ROW_NUMBER,
    "free text": Reason.FREE_TEXT,
    "describes": Reason.HINDSIGHT,
    "is known only": Reason.HINDSIGHT,
    "a recoded": Reason.COPIES_OUTCOME,
    "is filled": Reason.FILLED_BY_OUTCOME,
    "gives": Reason.TELLS_OUTCOME,
    "email": Reason.EMAILS,
    "phone": Reason.PHONES,
    "names": Reason.NAMES,
    "postal": Reason.POSTAL_CODES,
    "addresses": Reason.ADDRESSES,
    "official": Reason.OFFICIAL_NUMBERS,
    "": Reason.IDENTIFIER,
}


def model_from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Of a reading it kept only the order of dates. The rest shows in what was read."""
    histograms = {each["column"]: each for each in record["histograms"]}
    for column in record["columns"]:
        sentence = column["reason"]
        column["reason"] = next(r for start, r in _REASONS.items() if sentence.startswith(start))
        column["about"] = (re.findall('"(.*)"', sentence) or [None])[0]
        if found := histograms.get(column["name"]):
            column["reading"] = {
                "date_order": column["date_order"],
                "thousands": are_thousands(np.array(found["edges"])),
                "fractions": found["kind"] == "number"
                and np.abs([0, *found["edges"]]).max() <= 1.5,
                "na_is_level": "na" in found["levels"] or None,
            }
    fit = record["fit"]
    if days := (dt.date.fromisoformat(record["date"]) - dt.date.fromisoformat(fit["date"])).days:
        # A model that was kept shows which dates have grown older since.
        dates = [h for h in fit["histograms"] if h["kind"] == "date" and h["column"] in histograms]
        moved = {
            h["column"]: np.mean(histograms[h["column"]]["edges"] or 0) - np.mean(h["edges"] or 0)
            for h in dates
        }
        fit["fixed_dates"] = [name for name, older in moved.items() if older / days > 0.5]
    return record | {"format_version": FORMAT_VERSION}
