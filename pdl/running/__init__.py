"""Taking inputs through the rules and the clean-ups."""
