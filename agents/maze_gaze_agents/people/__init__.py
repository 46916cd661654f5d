"""Generative models of people in the maze task: `simulation`, and `humanlike`, a learnt correction to it."""
