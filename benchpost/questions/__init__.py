"""What can be asked of the data. Each question gives a typed result."""
