"""The benchmark as a page, figures and tables."""
