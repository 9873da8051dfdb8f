import signal

import pytest
from llvmlite.binding import ExecutionEngine
from numba import njit

from meshflock.sim.mission import Interrupted, run
from sim.flying import chain, scenario


# Python only reports an exception in such a callback, and LLVM goes on with whatever it was left.
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_signal_in_a_callback_of_the_compiler_waits_for_the_next_sample(monkeypatch, tmp_path):
    find, results = ExecutionEngine._find_module_ptr, []

    def find_and_be_signalled(engine, pointer):
        signal.raise_signal(signal.SIGTERM)
        return find(engine, pointer)

    def compile_something(_):
        with monkeypatch.context() as patch:
            patch.setattr(ExecutionEngine, "_find_module_ptr", find_and_be_signalled)
            results.append(njit(lambda: 7)())

    with pytest.raises(Interrupted) as interruption:
        run(scenario(chain(2), stay_s=100), out=tmp_path, progress=compile_something)
    assert results == [7]
    assert interruption.value.result.summary.duration_s == 0.5
    assert (tmp_path / "report.html").exists()
