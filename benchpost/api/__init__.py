"""The public functions and classes. Each only joins the stages beneath it."""
