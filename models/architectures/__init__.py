"""The networks that train from scratch, one in each file."""
