"""Find the small places that keep changing: a burnt-in clock, a screen, a blinking lamp."""
