"""Table schemas, atomic writes, and the layout of the output folder."""
