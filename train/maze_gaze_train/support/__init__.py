"""The terminal, signals, memory and settings files."""
