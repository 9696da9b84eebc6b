"""F-measures on labelled scenes, for us and for OpenCV's subtractors."""
