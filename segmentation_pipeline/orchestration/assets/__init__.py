"""The assets, a module to a group. A body is a few lines that call a plain function."""
