"""Batches, the distributed step, the rounds and their checkpoints."""
