"""Drawing, with pygame. Frames need no display; only `window` does."""
