"""Each figure in docs/performance.md, measured beside its peer in the same run."""
