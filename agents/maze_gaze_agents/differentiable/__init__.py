"""The task in torch, for gradients."""
