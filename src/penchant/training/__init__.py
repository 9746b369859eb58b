"""`fit`, and the one epoch loop that drives every solver."""
