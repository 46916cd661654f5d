"""A generative model of people in the maze task: a frozen task network, and a head fitted to people."""
