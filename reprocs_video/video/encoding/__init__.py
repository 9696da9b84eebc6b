"""Write video files, with their sound."""
