"""Follows the peak memory of a running program from outside."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def family(pid: int) -> Iterator[int]:
    """A process and its descendants."""
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(int(child))


def used_on_gpu() -> int:
    import torch  # late, because those who only start magnet need none

    free, total = torch.cuda.mem_get_info()
    return total - free


class MemoryWatch:
    """`wait4` would give only the largest rank, and no less than the caller's own memory."""

    def __init__(self, program: Path, ranks: int, on_gpu: bool) -> None:
        self._name, self._ranks = program.resolve().name, ranks
        self._peaks: dict[int, int] = {}
        self._used_before = used_on_gpu() if on_gpu else None
        # The growth in use of the whole GPU, so it includes the program's CUDA context.
        self.device_bytes: int | None = None

    @property
    def host_bytes(self) -> int | None:
        """The sum of the ranks' peak resident sets, without their launcher."""
        return sum(self._peaks.values()) if len(self._peaks) >= self._ranks else None

    def sample(self, root: int) -> None:
        # The search would take time from the ranks, so it ends once all are found.
        for pid in list(self._peaks) if len(self._peaks) == self._ranks else family(root):
            with suppress(OSError):  # it has just ended
                # By name, because the program hands over to its namesake with LibTorch.
                if Path(f"/proc/{pid}/exe").readlink().name != self._name:
                    continue
                if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                    self._peaks[pid] = 1024 * int(peak[1])
        if self._used_before is not None:
            self.device_bytes = max(self.device_bytes or 0, used_on_gpu() - self._used_before)
