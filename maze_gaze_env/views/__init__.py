"""Other ways to see and act, written once for a batch. The wrappers and `MazeGaze-Easy-v0` are thin faces on these."""
