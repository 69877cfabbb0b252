import numpy as np
import pytest

from segmentation_pipeline.features.borders import BorderSurvey
from segmentation_pipeline.features.points import Points
from segmentation_pipeline.features.valleys import grain


@pytest.mark.parametrize(
    ("shared", "separation", "agreed", "gap"),
    [
        (lambda random: np.zeros(4000), 2.65, False, False),
        (lambda random: random.normal(0, 2, 4000), 2.65, True, False),
        (lambda random: random.uniform(-30, 30, 4000), 3.46, True, False),
        (lambda random: random.choice([-1.5, 1.5], 4000), 6.0, True, True),
    ],
)
def test_borders_have_their_theoretical_separation(shared, separation, agreed, gap):
    random = np.random.default_rng(0)
    numbers = shared(random) + random.normal(size=(4, 4000))
    halves = (numbers.sum(axis=0) > 0).astype(int)
    (border,) = BorderSurvey(Points.of_numbers(numbers), 0).borders(halves)
    assert border.separation == pytest.approx(separation, rel=0.03)
    assert (border.agreed, border.gap) == (agreed, gap)


def test_the_levels_of_one_category_are_not_a_gap():
    codes = np.random.default_rng(0).integers(2, size=(5, 3000), dtype=np.uint8)
    points = Points(np.empty((0, 3000), np.float32), codes, np.full(5, 2, np.float32))
    (border,) = BorderSurvey(points, 0).borders(codes[0].astype(int))
    assert border.stepped and not border.gap and not border.agreed


@pytest.mark.parametrize(
    ("values", "step"),
    [
        (np.linspace(0, 1, 500), 0),
        (np.repeat([1, 2, 4, 5], [20, 30, 30, 20]), 1),
        (np.log(np.repeat([1, 2, 3, 4], [20, 30, 30, 20])), np.log(2)),
        (np.r_[np.zeros(300), np.linspace(1, 9, 101)], 5),
    ],
)
def test_the_grain_of_a_measurement_a_rating_a_bent_count_and_a_spike(values, step):
    assert grain(values) == pytest.approx(step)
