"""What the rest of the package leans on: errors, validation, files, pages and compiling."""
