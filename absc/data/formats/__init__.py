"""One reader for each format. Each yields documents, or rows that `records` makes documents of."""
