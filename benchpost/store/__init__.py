"""A fit as one netCDF file.

Format 2 has the groups of `Fit.idata`, and two more. Its arrays have checksums. Format 1 differs
only in its `model`, which is a model file of format 1.

`benchpost` has the attributes `format`, `seed` and `model` (TOML), and as JSON `report`, `priors`,
`run` and `versions`. Its arrays are the cells' `gaps`, `noise`, `columns` and `codes`, and the
posterior's `weights`, `scales`, `means` and `roots`. `benchpost_scores` has the two methods' rows,
with labels as codes into each variable's `labels`.
"""
