"""Matplotlib figures. Each draws in the Axes that it is given, or in a figure outside pyplot."""
