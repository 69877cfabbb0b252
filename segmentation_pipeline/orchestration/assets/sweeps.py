"""One sweep for each registered algorithm."""

import dagster as dg

from segmentation_pipeline.clustering.algorithms import ALGORITHMS, run_sweep
from segmentation_pipeline.clustering.model import Algorithm, Sweep
from segmentation_pipeline.features.points import Features
from segmentation_pipeline.orchestration.assets.declaring import WorkArea, snapshot_asset

SWEEP_INS = {f"sweep_{name}": dg.AssetIn(dagster_type=Sweep) for name in ALGORITHMS}


def _sweep_asset(algorithm: Algorithm) -> dg.AssetsDefinition:
    @snapshot_asset(
        "sweeps",
        name=f"sweep_{algorithm.name}",
        description=algorithm.description,
        ins={"features": dg.AssetIn(f"features_{algorithm.space}")},
    )
    def sweep(features: Features, work: WorkArea) -> dg.Output[Sweep]:
        swept = run_sweep(algorithm.name, features, work.settings)
        fitted = sum(candidate.model is not None for candidate in swept.candidates)
        return dg.Output(swept, metadata={"tried": len(swept.candidates), "fitted": fitted})

    return sweep


sweeps = [_sweep_asset(algorithm) for algorithm in ALGORITHMS.values()]
