"""Separation of pictures. It knows arrays, and nothing of files, click or threads."""
