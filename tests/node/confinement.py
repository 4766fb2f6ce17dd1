"""Two ways to give the processes that this one starts two cores and no more."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
PERIOD_US = 100_000


def distinct_cores() -> list[int]:
    """One processor of each core that this process may use. Two threads of a core slow each other at any priority."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        cores.setdefault(Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text(), cpu)
    return list(cores.values())


@contextmanager
def pinned(processors: list[int]) -> Iterator[None]:
    """What starts in this block stays on these processors."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, processors)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def quota_group(cores: int) -> Iterator[Path]:
    """A control group with the time of some cores, as a container has. It must be empty when the block ends.

    It lies inside this process's own group, which must be writable, so that every limit on that still holds.
    """
    unified = (CGROUPS / "cgroup.controllers").exists()
    groups = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    path = next(path for _, names, path in groups if ("" if unified else "cpu") in names.split(","))
    home = (CGROUPS if unified else CGROUPS / "cpu") / path.lstrip("/")
    group = home / f"quarry-bench-{os.getpid()}"
    with ExitStack() as stack:
        group.mkdir()
        stack.callback(group.rmdir)
        if unified:
            # Only a threaded group may have a controller while its parent holds processes.
            (group / "cgroup.type").write_text("threaded")
            controllers = home / "cgroup.subtree_control"
            if "cpu" not in controllers.read_text().split():
                controllers.write_text("+cpu")
                stack.callback(controllers.write_text, "-cpu")
            (group / "cpu.max").write_text(f"{cores * PERIOD_US} {PERIOD_US}")
        else:
            (group / "cpu.cfs_period_us").write_text(f"{PERIOD_US}")
            (group / "cpu.cfs_quota_us").write_text(f"{cores * PERIOD_US}")
        yield group


@contextmanager
def inside(group: Path) -> Iterator[None]:
    """What starts in this block stays in a quota_group."""
    (group / "cgroup.procs").write_text(str(os.getpid()))
    try:
        yield
    finally:
        (group.parent / "cgroup.procs").write_text(str(os.getpid()))
