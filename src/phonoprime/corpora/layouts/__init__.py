"""One reader per layout. Each has a NAME, `matches(path)` and `read(path, tier)`."""
