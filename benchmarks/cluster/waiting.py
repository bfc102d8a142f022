import time
from collections.abc import Callable


def wait_until(
    condition: Callable[[], object], seconds: float = 300, explain: Callable[[], str] = str
) -> None:
    """The limit is generous, so that a busy machine makes a test slow and not red."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s\n{explain()}"
        time.sleep(0.1)
