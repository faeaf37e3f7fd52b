"""The errors and the warning that pyrelr raises."""


class PyrelrError(Exception):
    """Base of every error that pyrelr raises on purpose."""


class InputError(PyrelrError, ValueError):
    """The input has no valid answer, or is past a stated limit. The message names the cause."""


class PyrelrWarning(UserWarning):
    """The answer is valid, but rests on something that the user should know."""
