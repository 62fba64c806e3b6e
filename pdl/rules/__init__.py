"""The frozen model of a rule, its checks, and the reference matcher."""
