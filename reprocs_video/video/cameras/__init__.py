"""Take frames from a camera as they happen."""
