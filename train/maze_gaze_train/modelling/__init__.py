"""`fit`: estimates for the parameters of a `Model`, by likelihood."""
