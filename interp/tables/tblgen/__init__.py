"""Making op tables."""
