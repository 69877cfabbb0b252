telemetry:
  enabled: false

# One snapshot at a time, so that a backfill settles ids in date order.
concurrency:
  pools:
    granularity: run
    default_limit: 1

# The steps print nothing, and capturing their output costs two processes a run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
