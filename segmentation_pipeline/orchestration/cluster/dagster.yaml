telemetry:
  enabled: false

# The dialog that asks for an e-mail address.
nux:
  enabled: false

storage:
  postgres:
    postgres_url:
      env: DAGSTER_PG_URL

# Snapshots under way at once. One is in its turn and the others sweep ahead of theirs.
concurrency:
  runs:
    max_concurrent_runs: 4

# Fails a run that was killed while it started.
run_monitoring:
  enabled: true

# The steps print nothing, and capturing their output costs two processes a step.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
