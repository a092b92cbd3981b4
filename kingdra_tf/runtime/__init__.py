"""What a run needs around it: workers, checkpoints, progress, files, hardware and limits."""
