"""The rotating 3-D t-SNE of a published snapshot, as a GIF."""

import datetime as dt

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.report.charts.canvas import INNER, WIDTH, drawing, legend_height
from segmentation_pipeline.report.charts.maps import dot_colours
from segmentation_pipeline.report.cloud import TILT, cloud_points
from segmentation_pipeline.report.colouring import by_cluster, by_segment
from segmentation_pipeline.report.snapshot import Tables
from segmentation_pipeline.storage.files import arrow_file, is_local, replacing
from segmentation_pipeline.storage.store import Store

FRAMES, FRAME_MILLISECONDS = 72, 80  # one turn in about six seconds
DPI, RADIUS, DOT_AREA = 110, 0.49 * INNER, 7


def write_animation(store: Store, date: dt.date, algorithm: str | None, target: UPath) -> None:
    """Coloured by segment, or by the clusters of an algorithm's selected model."""
    from PIL import Image

    tables = Tables(lambda name, columns: store.read(name, date, columns))
    sample = tables.sample(seed=0)
    colouring = by_segment(tables.read("segments"), sample)
    if algorithm:
        labels = _model_labels(store, date, algorithm)[sample.rows]
        colouring = by_cluster(algorithm, labels, colouring, sample)
    rows, points = cloud_points(tables.places("tsne3", "xyz", sample.rows))

    height = legend_height(colouring, with_noise=True) + INNER
    frames: list[Image.Image] = []
    colours = dot_colours(colouring)[rows]
    for angle in np.linspace(0, 2 * np.pi, FRAMES, endpoint=False):
        seen = _turned(points, angle)
        far_first = np.argsort(seen[:, 2])
        with drawing(f"{colouring.name}: t-SNE in 3-D, {date}", height, DPI) as canvas:
            canvas.legend(colouring, with_noise=True)
            places = (WIDTH / 2, canvas.top + INNER / 2) + seen[far_first, :2] * (RADIUS, -RADIUS)
            canvas.dots(places, colours[far_first], DOT_AREA)
        # One palette for all frames, so that no colour flickers.
        palette = frames[0] if frames else None
        frames.append(canvas.image().quantize(palette=palette, dither=Image.Dither.NONE))

    with replacing(target) as file:
        timing = {"duration": FRAME_MILLISECONDS, "loop": 0, "optimize": False}
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], **timing)


def _model_labels(store: Store, date: dt.date, algorithm: str) -> np.ndarray:
    candidates = store.read("candidates", date, ["algorithm", "selected"]).to_pandas()
    selected = candidates.loc[candidates["selected"], "algorithm"].tolist()
    if algorithm not in selected:
        raise InputError(
            f'the snapshot of {date} has no model of "{algorithm}". {suggest(algorithm, selected)}'
        )
    path = store.table("model_labels", date)
    with arrow_file(path) as file:
        # A thread of Arrow's that lets go of a Python file at exit aborts the process.
        batches = pq.ParquetFile(file, pre_buffer=False).iter_batches(
            columns=["algorithm", "label"], use_threads=is_local(path)
        )
        own = [b["label"].filter(pc.equal(b["algorithm"], algorithm)).to_numpy() for b in batches]
    return np.concatenate(own)


def _turned(points: np.ndarray, angle: float) -> np.ndarray:
    """(points, 3): across, up and towards the viewer."""
    x, y, z = points.T
    across, towards = x * np.cos(angle) + z * np.sin(angle), z * np.cos(angle) - x * np.sin(angle)
    up, near = y * np.cos(TILT) - towards * np.sin(TILT), y * np.sin(TILT) + towards * np.cos(TILT)
    return np.column_stack([across, up, near])
