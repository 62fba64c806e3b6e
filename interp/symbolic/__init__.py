"""Terms, and the way to say with them what an op or a native means. Only `pdl prove` loads this."""
