"""Two independent ways to the posterior of a problem, and the check between them."""
