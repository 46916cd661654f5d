"""Scores of agents and people, kept per maze and subject so that they can be resampled."""
