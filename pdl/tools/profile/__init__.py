"""Profiles: what the matcher met on sample files, and the order of tests that follows from it."""

from pdl.compiler.profiles.model import Profile
from pdl.tools.profile.measure import measure_files, profile_rules

__all__ = ["Profile", "measure_files", "profile_rules"]
