import time

import pytest

from segmentation_pipeline.parallel import thread_map


def test_results_come_in_order_also_from_nested_calls():
    sums = thread_map(lambda n: sum(thread_map(abs, range(-n, 0), threads=3)), range(40), threads=3)
    assert sums == [n * (n + 1) // 2 for n in range(40)]


def test_the_first_items_error_is_raised_whichever_comes_first_and_the_rest_are_left():
    begun = []

    def fail(item):
        begun.append(item)
        time.sleep(0.05 * (item == 0))
        raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 0"):
        thread_map(fail, range(100), threads=2)
    assert len(begun) <= 2
