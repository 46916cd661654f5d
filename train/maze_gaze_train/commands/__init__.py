"""One module for each subcommand. A function's signature and docstring are its flags and its help."""
