"""The neighbour graph, the members' starts and the number of clusters. No TensorFlow."""
