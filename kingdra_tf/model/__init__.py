"""The fitted model: assigning, confidence, the verdict, names, and its folder on disk."""
