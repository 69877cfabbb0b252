telemetry:
  enabled: false

# The dialog that asks for an e-mail address.
nux:
  enabled: false

# One snapshot at a time, so that a backfill settles ids in date order.
concurrency:
  pools:
    granularity: run
    default_limit: 1

# Fails a run that was killed while it started, which would hold the pool for ever.
run_monitoring:
  enabled: true

# The steps print nothing, and capturing their output costs two processes a run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# The sensor looks every ten seconds.
retention:
  sensor:
    purge_after_days:
      skipped: 1
      failure: 7

# Events are stored whatever the level. This keeps them off the terminal.
python_logs:
  python_log_level: WARNING
