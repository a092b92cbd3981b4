"""Ladder networks and their losses."""
