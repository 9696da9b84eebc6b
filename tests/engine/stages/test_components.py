import numpy as np

from reprocs_video.engine.stages.components import attached


def test_what_touches_the_cover_is_attached_however_it_winds_and_nothing_else_is():
    cover, shadow, apart = np.zeros((3, 61, 81), np.uint8)
    cover[10:20, 10:20] = 255
    shadow[20:50, 12:18] = shadow[44:50, 18:60] = shadow[30:44, 54:60] = 255
    apart[4:12, 50:70] = 255

    np.testing.assert_array_equal(attached(cover, shadow | apart), cover | shadow)
