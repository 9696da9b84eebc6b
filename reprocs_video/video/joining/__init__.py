"""Consecutive files of one camera, as one recording."""
