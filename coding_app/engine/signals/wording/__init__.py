"""Finding the wording of codes in a note."""
