"""What we store: result folders, batches, segments and models."""
