"""What a heading or a cell says: names, units, directions and numbers."""
