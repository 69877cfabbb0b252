"""The Dagster asset graph, and what launches it."""
