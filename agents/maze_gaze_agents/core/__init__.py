"""What all agents share: a base class, the adapter for users' own, and their form on disk."""
