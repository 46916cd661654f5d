"""Scoring flows one way: `tables` from rollouts and replays, `scores` from tables, `bootstrap`, then `results`."""
