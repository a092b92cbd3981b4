"""Benchmarks behind the figures in the docs."""
