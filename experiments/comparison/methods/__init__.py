"""The table's rows. Every file here has a `METHODS` list, and is found by being here."""
