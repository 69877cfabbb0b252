"""A draft's comparison with what is published, in words."""

from collections.abc import Iterator

from segmentation_pipeline.history.comparison import Comparison
from segmentation_pipeline.interpretation.rounding import percent

SHOWN_SHARE = 0.02  # of a segment; the report's table has the smaller moves


def summary_lines(comparison: Comparison | None) -> Iterator[str]:
    if not comparison:
        yield "Nothing is published to compare it with."
        return
    before, after, moves = comparison.before, comparison.after, comparison.moves
    yield (
        f"Against the published snapshot of {comparison.date}, {comparison.moving:,} of "
        f"{comparison.shared:,} customers would move to another segment "
        f"({percent(comparison.moving / max(comparison.shared, 1))})."
    )
    for count, what in ((moves[0].sum(), "no longer be"), (moves.loc[0].sum(), "newly be")):
        if count:
            yield f"{count:,} would {what} segmented."
    fates = {
        "Would keep their ids": [each for each in after if each in before],
        "Would be new": [each for each in after if each not in before],
        "Would be retired": [each for each in before if each not in after],
    }
    for fate, ids in fates.items():
        if ids:
            yield f"{fate}: {', '.join(f'{each} “{(before | after)[each]}”' for each in ids)}."


def move_lines(comparison: Comparison | None) -> Iterator[str]:
    for old in comparison.before if comparison and comparison.moving else ():
        assert comparison
        row = comparison.moves.loc[old].sort_values(ascending=False, kind="stable")
        parts = [
            f"{count:,} {'stay' if new == old else f'to {new}' if new else 'left out'}"
            for new, count in row[row >= max(SHOWN_SHARE * row.sum(), 1)].items()
        ]
        yield f"  From {old} “{comparison.before[old]}”: {', '.join(parts) or 'nobody'}."
