"""Models of people with a few named parameters, which `fit` estimates: the base class, and what it is given."""
