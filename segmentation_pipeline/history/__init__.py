"""Segments through time: keep or refit, permanent ids, migrations and drift."""
