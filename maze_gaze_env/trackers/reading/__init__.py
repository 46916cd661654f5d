"""The readers that formats share: of ASC lines, of tables of samples, and of tables of fixations."""
