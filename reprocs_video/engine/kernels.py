"""Whether this run must compile the inner loops first."""

from pathlib import Path

from reprocs_video.engine.evidence import score_cells


def are_cached() -> bool:
    """Judged by one kernel that every run needs."""
    folder = score_cells.stats.cache_path
    return folder is not None and any(Path(folder).glob("evidence.score_cells-*.nbi"))
