"""What the two slide decks state, and the tests that compare result files with it."""
