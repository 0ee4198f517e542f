"""Run the engines, and turn their posterior into estimates and a verdict."""
