"""Training gaze networks by backprop through the fovea."""
