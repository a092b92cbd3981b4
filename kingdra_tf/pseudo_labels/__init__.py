"""The agreement graph, and matching the members' clusters. No TensorFlow."""
