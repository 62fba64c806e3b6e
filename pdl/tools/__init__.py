"""Tools around the compiler: explain, lint, fuzz, reduce and profile."""
