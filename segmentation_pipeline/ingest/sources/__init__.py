"""Where rows come from: files and databases, behind one interface."""
