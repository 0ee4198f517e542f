"""A fit as one netCDF file. docs/saving.md gives the format."""
