"""Fitting agents to people."""
