"""What to measure next. Given the scales, a posterior's width does not depend on the scores."""
