"""What several commands share: the recipe, the chain, stopping, threads and the page server."""
