"""Applying rules to a module until none applies."""
