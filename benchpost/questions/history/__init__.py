"""What a history of builds says about noise, steps and drift."""
