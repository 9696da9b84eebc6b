"""The stages of `step`. Each takes values and returns one, and changes nothing."""
