import pytest

from reprocs_video.video.cameras.feed import OriginEstimator

TIMES = [step / 10 for step in range(400)]


def origins(arrival_of):
    origin = OriginEstimator()
    return [origin.update(time, arrival_of(time)) for time in TIMES]


def test_a_backlog_at_the_start_is_seen_through():
    assert origins(lambda time: max(100 + time, 101.6))[16:] == pytest.approx([100] * 384)


@pytest.mark.parametrize("speed", [2, 1000])
def test_the_burst_after_a_stall_changes_nothing(speed):
    found = origins(lambda time: 100 + (time if time < 5 else max(time, 16 + (time - 5) / speed)))
    assert found == pytest.approx([100] * 400)


def test_a_clock_that_stopped_with_its_camera_is_followed():
    found = origins(lambda time: 100 + time + 11 * (time >= 5))
    assert found[:50] + found[56:] == pytest.approx([100] * 50 + [111] * 344)


def test_a_slow_clock_is_followed():
    assert origins(lambda time: 100 + 1.1 * time)[-1] == pytest.approx(104, abs=0.6)
