"""Raw tables to labelled scores, and scores to the gaps between two methods."""
