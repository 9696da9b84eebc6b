"""Write `Separation`s into a result folder."""
