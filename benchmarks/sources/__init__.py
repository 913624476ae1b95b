"""The models in each framework, saved with their expected results."""
