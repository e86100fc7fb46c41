"""Questions asked of results: how a number arose, where it was lost, and whether it changed."""
