"""Agents that need no training, and the sums over paths that they and `tracer` rest on."""
