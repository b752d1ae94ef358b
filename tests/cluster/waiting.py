import time


def until(condition, seconds=90):
    """The first true value of `condition`. The limit is generous, since it is reached only by a test that fails."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
