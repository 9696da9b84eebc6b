import subprocess
import sys

# In a process of its own, where no other test has loaded a kernel.
SCRIPT = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from reprocs_video import Separator, Settings, open_video
from reprocs_video.commands.live.session import warm_up

def loaded():
    kernels = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
    return {(kernel.__name__, types) for kernel in kernels for types in kernel.signatures}

warm_up()
warm, objects = loaded(), 0
for size in (160, 80):
    engine = Separator(Settings(lookahead=2, working_size=size))
    for separation in map(engine.step, open_video(sys.argv[1])):
        objects += len(separation.blobs)
        separation.foreground_frame, separation.background_frame
assert warm and objects and loaded() == warm, loaded() - warm
"""


def test_no_kernel_is_left_to_compile_while_frames_wait(recording):
    subprocess.run([sys.executable, "-c", SCRIPT, recording], check=True)
