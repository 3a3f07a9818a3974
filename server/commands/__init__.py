"""Each module here adds its commands to the command line with `register(app)`."""
