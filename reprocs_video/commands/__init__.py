"""The work of each command, with no printing and no exiting."""
