"""What several commands need: areas, stopping and thread counts."""
