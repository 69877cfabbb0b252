"""One name for each column from a header of several rows."""

import re
from collections import Counter
from collections.abc import Sequence

from segmentation_pipeline.ingest.formats.header import Row
from segmentation_pipeline.spelling import name_key

JOIN = " - "  # as Qualtrics writes a question and its item

# What survey tools put under a question that has only one column.
_FILLER = re.compile(
    r"(open[- ]ended )?(response|answer)s?|(offene |freie )?(antwort|beantwortung)(en)?"
    r"|réponses?( ouvertes?| libres?)?|respuestas?( abiertas?)?|respostas?( abertas?)?"
    r"|rispost[ae]( apert[ae])?|(open )?(antwoord|reactie)|odpowiedź( otwarta)?"
    r"|(открытый |свободный )?ответ|(开放式|開放式)?(回答|回复|回覆|答案|响应)|自由(回答|記述)"
)
_CODE = re.compile(r"[^\W\d_]{0,10}[ _.-]?\d{1,3}(?!\d)[\w.#\[\]()-]{0,20}")
_UNIT = re.compile(
    r"[(\[].*[)\]]|(in )?(\W{1,2}|[A-Z]{3}|[a-zµ°²³]{1,2}(/[a-z]{1,3})?|min|pcs|yrs"
    r"|(?i:(year|month|week|day|hour|minute|second|unit|dollar|euro|point)s?|count|percent))"
)
# The same in every language, which their labels are not.
_QUALTRICS_OWN = frozenset(
    {
        *("startdate", "enddate", "status", "ipaddress", "progress", "duration (in seconds)"),
        *("finished", "recordeddate", "responseid", "recipientlastname", "recipientfirstname"),
        *("recipientemail", "externalreference", "locationlatitude", "locationlongitude"),
        *("distributionchannel", "userlanguage"),
    }
)


def is_filler(text: str) -> bool:
    return bool(_FILLER.fullmatch(name_key(text)))


def is_code(name: str) -> bool:
    """A name such as Q1 or V12_3, which does not say what was asked."""
    return bool(_CODE.fullmatch(name))


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text))


def is_qualtrics(codes: Row) -> bool:
    own = _QUALTRICS_OWN.intersection(map(name_key, codes))
    return "responseid" in own and len(own) > 1


def labelled_names(codes: Row, labels: Row) -> list[str]:
    """A question is named by its label. A name that speaks for itself is kept."""
    survey = is_qualtrics(codes)

    def choose(code: str, label: str) -> str:
        is_question = name_key(code) not in _QUALTRICS_OWN if survey else is_code(code)
        says_more = label and not is_filler(label) and not is_code(label)
        return label if not code or (is_question and says_more) else code

    names = [choose(code, label) for code, label in zip(codes, labels, strict=True)]
    counts = Counter(map(name_key, names))
    return [
        f"{name} ({code})" if counts[name_key(name)] > 1 and code not in ("", name) else name
        for name, code in zip(names, codes, strict=True)
    ]


def joined_names(rows: Sequence[Row]) -> list[str]:
    """Each column's headings from the top down, without those that add nothing."""
    columns = _under_headings(rows)
    spans = Counter(column[0] for column in columns)
    # A word under several questions that each have one column is a filler in any language.
    lone = Counter(column[-1] for column in columns if column[0] and spans[column[0]] == 1)
    names = []
    for column in columns:
        if len(rows) > 1 and column[0] and spans[column[0]] == 1 and lone[column[-1]] > 1:
            column = column[:-1]
        parts = [part for part in column if part]
        parts = [part for at, part in enumerate(parts) if not (at and is_filler(part))]
        kept = [part for at, part in enumerate(parts) if not _is_repeated(part, parts[at + 1 :])]
        names.append(JOIN.join(kept))
    return names


def _under_headings(rows: Sequence[Row]) -> list[list[str]]:
    """The header's columns, with each merged heading copied to the columns that it spans."""
    columns: list[list[str]] = []
    for cells in zip(*rows, strict=True):
        column = ["" if cell.startswith("Unnamed: ") else cell for cell in cells]
        for level in range(len(column) - 1):
            if not columns or column[:level] != columns[-1][:level]:
                break
            if not column[level] and any(column[level + 1 :]) and any(columns[-1][level + 1 :]):
                column[level] = columns[-1][level]
        columns.append(column)
    return columns


def _is_repeated(heading: str, below: Sequence[str]) -> bool:
    """Whether a name already holds its heading, as "customer_id" holds "Customer"."""
    pattern = rf"(?<![^\W_]){re.escape(name_key(heading))}(?![^\W_])"
    return any(re.search(pattern, name_key(name)) for name in below)
