"""From each frame's objects to what happened, for files and cameras alike."""
