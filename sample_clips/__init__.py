"""Small drawn clips with exact masks. `python -m sample_clips` draws them again."""
