from ._native import Error


def error_of(code: str, message: str) -> Error:
    """An error like those that the core raises."""
    error = Error(message)
    error.code = code
    return error
