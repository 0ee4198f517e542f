"""Files and data frames to `Scores`: their formats, their words, and each column's role."""
