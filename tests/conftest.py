import gc
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

# A background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The libraries make millions of lasting objects, which Python need not keep searching for garbage.
gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def other_process():
    """An executor whose one worker inherits nothing from this process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool


@pytest.fixture
def quick_figures(monkeypatch):
    """Spares Matplotlib the layout and the minor ticks, which take long to work out."""
    monkeypatch.setattr("matplotlib.axis.Axis.get_minorticklocs", lambda _: [])
    monkeypatch.setattr("matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda *_: None)
