"""From votes and neighbours to training targets. NumPy and SciPy; no TensorFlow."""
