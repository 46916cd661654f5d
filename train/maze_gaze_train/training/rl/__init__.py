"""Training the Stable-Baselines3 baselines."""
