"""Separate a camera's pictures as they happen.

camera -> feed -> chain -> preview, recorder and announcer
"""
