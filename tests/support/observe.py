"""Makes calls whose failures are results too."""


def attempt(function, /, *args, **kwargs):
    """Return the call's result, or the type and message of what it raised."""
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return "raised", type(error).__name__, str(error)


def after_warmup(function, usual, *unusual):
    """Try each unusual argument tuple right after 200 calls with the usual one."""
    seen = []
    for args in unusual:
        for _ in range(200):
            last = function(*usual)
        seen.append((last, attempt(function, *args)))
    return seen
