"""Whether this run must compile the inner loops first."""

from pathlib import Path

from reprocs_video.engine.stages.support import measure_cells


def are_cached() -> bool:
    """Judged by one kernel that every run needs."""
    folder = measure_cells.stats.cache_path
    return folder is not None and any(Path(folder).glob("support.measure_cells-*.nbi"))
