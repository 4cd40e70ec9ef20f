"""Sharing out the machine's cores."""


def usable_cores(limit: int | None = None) -> int:
    """Those that affinity and a container's quota leave to this process, up to a limit."""
    from joblib import cpu_count

    return min(cpu_count(), limit or cpu_count())
