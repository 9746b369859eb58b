"""From a `Table` of cells to what they mean: interactions, titles, attributes, questions."""
