"""One page that shows what a model is and how good it is."""
