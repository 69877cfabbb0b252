from segmentation_pipeline.cli import main

main()
