load_from:
  - python_module:
      module_name: segmentation_pipeline.definitions
