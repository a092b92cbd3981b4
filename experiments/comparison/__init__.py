"""The paper's table of methods against data sets."""
