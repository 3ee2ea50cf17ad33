"""One reader a format. Each yields documents, or rows for `records` to make documents of."""
