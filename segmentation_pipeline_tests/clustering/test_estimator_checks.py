"""scikit-learn's own checks of an estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from segmentation_pipeline import KModes, KPrototypes


class LastColumnCategorical(KPrototypes):
    """The checks fit bare arrays, for which `KPrototypes` must be told the categories."""

    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X, y, [-1], sample_weight)


DO_NOT_APPLY = {
    KModes: {
        "check_clustering": "Its blobs are numbers that all differ, so no rows share a level.",
    },
    LastColumnCategorical: {
        "check_sample_weight_equivalence_on_dense_data": (
            "Starts are drawn by row, so shuffled and repeated rows draw other ones."
        ),
    },
}


@parametrize_with_checks(
    [KModes(2), LastColumnCategorical(2)],
    expected_failed_checks=lambda estimator: DO_NOT_APPLY[type(estimator)],
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
