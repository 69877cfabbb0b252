"""The encoder and its three spaces."""

from typing import get_args

import dagster as dg

from segmentation_pipeline.customers import Customers
from segmentation_pipeline.features.encoder import Encoder
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.features.points import Features, Space
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, snapshot_asset

SPACES = {
    "euclidean": "Scaled numbers and one-hot categories.",
    "cosine": "The Euclidean rows, each scaled to length 1.",
    "mixed": "Scaled numbers and category codes.",
}


@snapshot_asset("features")
def encoder(clean_customers: Customers, work: WorkArea) -> dg.Output[Encoder]:
    """How each column is imputed, tamed, scaled, weighted or pruned."""
    fitted = fit_encoder(clean_customers, work.settings)
    return dg.Output(fitted, metadata={"columns used": len(fitted.used), "notes": fitted.notes})


def _features_asset(space: Space) -> dg.AssetsDefinition:
    @snapshot_asset("features", name=f"features_{space}", description=SPACES[space])
    def features(
        clean_customers: Customers, encoder: Encoder, work: WorkArea
    ) -> dg.Output[Features]:
        found = encoder.features(clean_customers, space, work.seed)
        metadata = {"dagster/row_count": len(found), "features": found.points.width}
        return dg.Output(found, metadata=metadata)

    return features


feature_spaces = [_features_asset(space) for space in get_args(Space)]
