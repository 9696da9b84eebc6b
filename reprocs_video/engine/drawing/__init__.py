"""From a split at the working size to masks and pictures at the size of the input."""
