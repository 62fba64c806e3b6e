"""Natives: Python functions that rules call."""
