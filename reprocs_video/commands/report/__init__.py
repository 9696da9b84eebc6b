"""One self-contained HTML page about a result or a batch."""

from reprocs_video.commands.report.page import write_report, write_run_report

__all__ = ["write_report", "write_run_report"]
