"""The shapes that data has in any format: a token or a sentence in each row, with tags or spans."""
