"""Profiles: what the matcher met on sample files, and the order of tests that follows from it."""

from pdl.tools.profile.measure import measure_files, profile_rules
from pdl.tools.profile.model import Profile

__all__ = ["Profile", "measure_files", "profile_rules"]
