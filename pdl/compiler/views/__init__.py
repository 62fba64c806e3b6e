"""The compiler's stages as text."""
