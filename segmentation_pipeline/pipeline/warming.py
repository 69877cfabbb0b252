"""What `make install` runs, so that the first real run finds kernels compiled and fonts listed."""

from segmentation_pipeline.clustering.estimators import KModes, KPrototypes
from segmentation_pipeline.pipeline.in_memory import segment
from segmentation_pipeline.synthetic.population import Design, generate_table

if __name__ == "__main__":
    table = generate_table(Design(gaps=0), 300, seed=0)[0]
    segment(table).stage("report")
    KPrototypes(3).fit(table)
    KModes(3).fit(table.select_dtypes(exclude="number"))
