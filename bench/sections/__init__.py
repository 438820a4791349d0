"""The benchmark's sections.  Each has run(), which starts servers of its own."""
