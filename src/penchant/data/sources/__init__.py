"""From a file or an object to a `Table` of cells, whatever they mean."""
