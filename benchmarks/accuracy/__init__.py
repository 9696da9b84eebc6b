"""How right our masks, backgrounds and tracks are, beside OpenCV's subtractors."""
