"""Draws scenes, and trains the engine's network on them. It reads no footage."""
