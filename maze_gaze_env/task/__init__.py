"""The task: the fovea, the field, the ball, the rewards, and the dynamics that join them."""
