"""One package a dialect: its table, custom forms, hooks and natives. Each is found by name."""
