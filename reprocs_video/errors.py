"""The errors that we raise."""


class ReprocsError(Exception):
    """The root of our errors. The message is one line: the file, the cause and what to do."""


class SettingsError(ReprocsError):
    """A setting makes no sense, whatever the input."""
