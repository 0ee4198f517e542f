"""`Scores` to gaps on cells, with their noise."""
