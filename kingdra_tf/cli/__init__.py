"""The command: from a request to a run folder."""
