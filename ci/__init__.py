"""Checks that need more than a line of shell. Run them from the root as `python -m ci.NAME`."""
