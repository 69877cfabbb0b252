"""A result's segments, as a notebook shows them."""

from html import escape

import pandas as pd

from segmentation_pipeline.interpretation.rounding import percent
from segmentation_pipeline.report.terminal import segment_columns


def as_text(summary: pd.DataFrame, segments: pd.DataFrame) -> str:
    lines = [
        f"{s.segment_id:>3}  {percent(s.share):>4}  {s.segment_name}" for s in segments.itertuples()
    ]
    return "\n".join([_heading(summary), *lines, summary["verdict"][0]])


def as_html(summary: pd.DataFrame, segments: pd.DataFrame, outcomes: pd.DataFrame) -> str:
    named = {"id": segments["segment_id"], "segment": segments["segment_name"]}
    table = pd.DataFrame(named | segment_columns(summary.iloc[0], segments, outcomes))
    with pd.option_context("display.max_colwidth", None):
        rows = table.assign(description=segments["description"]).to_html(index=False, border=0)
    # Without these classes a notebook would set what stands between two $ as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_heading(summary)}</b></p>{rows}'
        f"<p>{escape(summary['verdict'][0])}</p></div>"
    )


def _heading(summary: pd.DataFrame) -> str:
    return f"{summary['rows_segmented'][0]:,} customers in {summary['k'][0]} segments"
