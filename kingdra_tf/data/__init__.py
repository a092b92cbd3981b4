"""Named data sets and users' files, read into one kind of record."""
