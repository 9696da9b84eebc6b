"""How a scene is learned: at first from samples, and then from each frame."""
