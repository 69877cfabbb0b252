r"""Quotes that are escaped with a backslash, as Spark and MySQL write them: "a 5\" disk"."""

import re

import pyarrow as pa

from segmentation_pipeline.ingest.formats import limits

JUDGED_LINES = 200  # a writer keeps to one way, so the first lines that show it are enough

_OPEN, _CLOSE = rb'(?<![^\t;|,\n ])"', rb'"(?= *+(?:[\t;|,\n]|\Z))'
_DOUBLED = _OPEN + rb'(?:[^"]++|"")*+' + _CLOSE
_ESCAPED = _OPEN + rb'(?:[^"\\]++|\\.)*+' + _CLOSE
_DOUBLED_LINE = re.compile(rb'(?:[^"]++|%b)*+' % _DOUBLED)
_ESCAPED_LINE = re.compile(rb'(?:[^"]++|%b)*+' % _ESCAPED)
_ESCAPED_FIELD = re.compile(_ESCAPED, re.DOTALL)
_INSIDE_A_FIELD = re.compile(rb'\\"[^"\t;|,\n]')
_PIECE = 1 << 20


def with_doubled_quotes(text: pa.Buffer) -> pa.Buffer:
    """`text` as ordinary CSV. A reader's own escape option would also eat unquoted backslashes."""
    if not _is_escaped(text):
        return text
    ordinary, done = pa.BufferOutputStream(), 0
    whole = memoryview(text)
    for field in _ESCAPED_FIELD.finditer(whole):
        if b"\\" in (written := field[0]):
            parts = [part.replace(b'\\"', b'""') for part in written.split(b"\\\\")]
            ordinary.write(whole[done : field.start()])
            ordinary.write(b"\\".join(parts))
            done = field.end()
    ordinary.write(whole[done:])
    return ordinary.getvalue()


def _is_escaped(text: pa.Buffer) -> bool:
    """Whether more lines are well formed only with escapes than only without, as "C:\\" is."""
    lead = judged = start = 0
    while start < text.size and judged < JUDGED_LINES:
        piece = text[start : start + _PIECE].to_pybytes()
        if b"\n" not in piece:
            piece = text[start : start + limits.MAX_ROW_BYTES + 1].to_pybytes()
        piece = piece[: piece.rfind(b"\n") + 1] or piece
        start += len(piece)
        for line in piece.split(b"\n") if b'\\"' in piece else ():
            if b'\\"' in line and judged < JUDGED_LINES:
                lead, judged = lead + _vote(line), judged + 1
    return lead > 0


def _vote(line: bytes) -> int:
    escaped, doubled = bool(_ESCAPED_LINE.fullmatch(line)), bool(_DOUBLED_LINE.fullmatch(line))
    if escaped or doubled:
        return escaped - doubled
    return bool(_INSIDE_A_FIELD.search(line))  # the line is part of a field of several
