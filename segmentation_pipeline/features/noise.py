"""Which columns are noise: those that would only blur the groups which the others form.

Where the others form no groups there is nothing to blur, and every column counts in full.
"""

import numpy as np

from segmentation_pipeline.customers import sample_rows
from segmentation_pipeline.features.borders import BorderSurvey, clearance
from segmentation_pipeline.features.imputation import fill_gaps
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.features.valleys import blurred
from segmentation_pipeline.parallel import one_native_thread

PROBE_ROWS, PROBE_KS = 1_500, range(2, 9)
HARMLESS = 0.5  # columns that are all at least this related cannot hide one another's groups
# Clearances. Cuts through customers who shade into one another stay under the first.
NO_GROUPS, GROUPS = 3.5, 4.0
LINKS, ISLAND = 10, 0.1  # one crowd frays into small pieces, but not into two with this share


def noise_weights(points: Points, related: np.ndarray, seed: int) -> np.ndarray:
    """Each column's weight: from `related` where there are groups, up to 1 where there are none."""
    if related.min() >= HARMLESS:
        return np.ones(len(related))
    sample = points.take(sample_rows(len(points), PROBE_ROWS, seed))
    on_numbers, on_codes = np.split(related.astype(np.float32), [len(sample.numbers)])
    sample = Points(
        sample.numbers * np.sqrt(on_numbers)[:, None], sample.codes, sample.weights * on_codes
    )
    fill_gaps(sample, seed)
    numbers = sample.numbers[on_numbers >= HARMLESS]
    if _has_islands(numbers, seed):
        return related
    grouped = np.interp(_best_clearance(sample, seed), [NO_GROUPS, GROUPS], [0, 1])
    return 1 - grouped.round(2) * (1 - related)


def _has_islands(numbers: np.ndarray, seed: int) -> bool:
    """Whether mutual near neighbours link the rows into separate groups, of whatever shape."""
    from scipy.sparse.csgraph import connected_components
    from sklearn.neighbors import kneighbors_graph

    if len(numbers) < 2 or numbers.shape[1] * ISLAND <= LINKS:
        return False
    links = kneighbors_graph(blurred(numbers, seed).T, LINKS)
    sizes = np.bincount(connected_components(links.minimum(links.T), directed=False)[1])
    return bool((sizes >= ISLAND * sizes.sum()).sum() > 1)


def _best_clearance(points: Points, seed: int) -> float:
    """Over a few quick k-means cuts. One that only follows the levels of a column shows nothing."""
    from sklearn.cluster import KMeans

    spelt_out, survey, best = Points.of_numbers(points.one_hot()), BorderSurvey(points, seed), 0.0
    matrix = (spelt_out.principal() or spelt_out).numbers.T.astype(float)
    for k in PROBE_KS[: len(points.distinct()) - 1]:
        with one_native_thread():
            clusters = KMeans(k, n_init=2, tol=1e-3, random_state=seed).fit_predict(matrix)
        borders = survey.borders(np.unique(clusters, return_inverse=True)[1])
        if not all(border.stepped for border in borders):
            best = max(best, clearance(borders))
        if best >= GROUPS:
            break
    return best
