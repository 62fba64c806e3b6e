"""Profiles, and the order of tests that follows from one."""
