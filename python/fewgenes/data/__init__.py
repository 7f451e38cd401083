"""Files to a Dataset, preprocessing steps and the bundled data."""
