"""Draw a zones file on the empty scene, in the browser."""
