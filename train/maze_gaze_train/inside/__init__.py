"""What goes on inside a gaze network at each step, as arrays."""
