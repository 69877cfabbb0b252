"""The algorithms, one module each behind one interface, and the kernel they share."""
