"""Separate a camera's pictures as they happen.

source ─> feed ─> session ─> preview, recorder and events
"""
