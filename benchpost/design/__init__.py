"""What an experiment can identify, from its layout alone."""
