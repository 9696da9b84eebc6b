"""Choose which build of OpenCV to depend on. Hatchling runs this when the project is installed.

Every build installs as `cv2` and overwrites the others, so we keep the one that is there.
"""

import site
import sys
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface

# If several are installed, the first has the most to lose.
BUILDS = (
    "opencv-contrib-python",
    "opencv-python",
    "opencv-contrib-python-headless",
    "opencv-python-headless",
)
FIRST_FOR_NUMPY_2 = "4.10.0.84"


class DependenciesHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        opencv = opencv_requirements(site_folders(), self.config["default-opencv"])
        metadata["dependencies"] = self.config["dependencies"] + opencv


def opencv_requirements(folders: list[str], default: list[str]) -> list[str]:
    """Require the build that `folders` hold, or `default` if they hold none."""
    for build in BUILDS:
        if any(distributions(name=build, path=folders)):
            return [f"{build}>={FIRST_FOR_NUMPY_2}"]
    module = PathFinder.find_spec("cv2", folders)
    # An OpenCV from the system, or from source, has no name that pip knows.
    return [] if module and module.origin else default


def site_folders() -> list[str]:
    """The folders that the target Python imports packages from.

    pip's build isolation takes them off `sys.path` and turns `site.ENABLE_USER_SITE` off.
    """
    sees_system_packages = sys.base_prefix in site.PREFIXES
    return site.getsitepackages() + ([site.getusersitepackages()] if sees_system_packages else [])
