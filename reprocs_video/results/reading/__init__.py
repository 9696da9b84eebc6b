"""Read results back, finished or not."""
