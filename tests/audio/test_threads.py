import subprocess
import sys

SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
import numpy
from threadpoolctl import threadpool_info, threadpool_limits
from stemnet.audio.threads import one_blas_thread

threadpool_limits(3)
ours, theirs = one_blas_thread(), one_blas_thread()
with ThreadPoolExecutor(1) as other:
    for step in (
        ours.__enter__,
        lambda: other.submit(theirs.__enter__).result(),
        lambda: ours.__exit__(None, None, None),
        lambda: other.submit(theirs.__exit__, None, None, None).result(),
    ):
        step()
        print(*(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"))
"""


def test_the_limit_lasts_until_the_last_thread_is_done_and_no_longer():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == ["1", "1", "1", "3"]
