"""Episodes as data sets for offline learning."""
