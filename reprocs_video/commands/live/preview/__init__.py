"""The page that shows a live run."""
