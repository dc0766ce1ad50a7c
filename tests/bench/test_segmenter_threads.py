import sys
from concurrent.futures import ThreadPoolExecutor

from mtbench.text.segmenters import SEGMENTERS


def test_japanese_segmentation_is_thread_safe():
    sentences = ["吾輩は猫である。" * 20, "雨が降ったので、駅まで走りました。" * 20] * 100
    expected = list(map(SEGMENTERS["ja"], sentences[:2])) * 100
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as executor:
            assert list(executor.map(SEGMENTERS["ja"], sentences)) == expected
    finally:
        sys.setswitchinterval(switch_interval)
