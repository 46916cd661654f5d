"""Training and fitting. `runs` is what all methods share, and each folder is one method."""
