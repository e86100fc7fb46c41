"""The measures: each is a small function of the hits."""
