"""The two papers' mathematics, on flat vectors. Nothing here knows about pictures."""
