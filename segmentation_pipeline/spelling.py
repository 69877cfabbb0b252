"""What two spellings of one name or level share, within a file and across snapshots."""

import re
import unicodedata

UNNAMED = "column"  # with its position, the name of a column that has none
_TRUTH = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}


def tidy_name(name: str) -> str:
    printable = re.sub(r"[\x00-\x1f\x7f]", " ", name.replace("\ufeff", ""))
    return " ".join(unicodedata.normalize("NFC", printable).split())


def name_key(name: str) -> str:
    return tidy_name(name).casefold()


def level_key(level: str) -> str:
    key = " ".join(level.casefold().split())
    return _TRUTH.get(key, key)
