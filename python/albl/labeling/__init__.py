"""Label a table from the command line or a browser. Internal: the commands are the interface."""
