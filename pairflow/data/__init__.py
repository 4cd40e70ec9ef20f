"""Reading and writing tables of pairs and of questions."""
