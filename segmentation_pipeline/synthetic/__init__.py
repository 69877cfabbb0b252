"""Seeded customers with known segments, for the demo, the tests and the benchmarks."""
