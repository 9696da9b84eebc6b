"""The one tracker: which components are objects, which of those move, and who each one is."""
