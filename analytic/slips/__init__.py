"""The textbook route to each result, and the known ways of leaving it."""
