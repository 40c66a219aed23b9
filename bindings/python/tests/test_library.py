import array
import ctypes
import importlib.metadata
import mmap
import pickle
import sys
import threading
from collections.abc import Callable

import pytest

import spvopt

INVALID = """OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
%1 = OpTypeBool
%2 = OpConstant %1 !7"""


def test_the_package_has_the_version_of_the_engine() -> None:
    assert importlib.metadata.version("spvopt") == spvopt.__version__


def test_optimizing_inlines_and_keeps_the_meaning(tint: bytes) -> None:
    optimized = spvopt.optimize(tint, ["-O"])
    assert "OpFunctionCall" in spvopt.disassemble(tint)
    assert "OpFunctionCall" not in spvopt.disassemble(optimized)
    assert optimized == spvopt.optimize(tint) == spvopt.Optimizer().optimize(tint)
    assert spvopt.verify(tint, optimized) == ("same", "")


def test_no_flags_change_nothing(tint: bytes) -> None:
    assert spvopt.Optimizer([]).run(tint) == (tint, False, (), "")


def test_any_buffer_is_a_module(tint: bytes) -> None:
    mapped = mmap.mmap(-1, len(tint))
    mapped.write(tint)
    spaced = bytearray(2 * len(tint))
    spaced[::2] = tint
    expected = spvopt.optimize(tint)
    assert spvopt.optimize(bytearray(tint)) == expected
    assert spvopt.optimize(array.array("I", tint)) == expected
    assert spvopt.optimize((ctypes.c_uint32 * (len(tint) // 4)).from_buffer_copy(tint)) == expected
    assert spvopt.optimize(memoryview(b"x" + tint)[1:]) == expected
    assert spvopt.optimize(memoryview(spaced)[::2]) == expected
    assert spvopt.optimize(mapped) == expected
    # This fails if a view of it is still held.
    mapped.close()


def test_a_big_endian_module_stays_so(tint: bytes) -> None:
    def swapped(module: bytes) -> bytes:
        words = array.array("I", module)
        words.byteswap()
        return words.tobytes()

    assert spvopt.optimize(swapped(tint)) == swapped(spvopt.optimize(tint))


def test_common_mistakes_are_named(tint: bytes) -> None:
    with pytest.raises(TypeError, match=r"contents of a file.* got str"):
        spvopt.optimize("shader.spv")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match=r"such as \['-O', '--verify'\]"):
        spvopt.optimize(tint, "-O --verify")
    with pytest.raises(spvopt.UsageError, match="--fast: spvopt has no such flag"):
        spvopt.Optimizer(["--fast"])
    with pytest.raises(spvopt.MalformedError, match="looks like shader source"):
        spvopt.optimize(b"#version 450\n")
    with pytest.raises(spvopt.MalformedError, match=r"^after: "):
        spvopt.verify(tint, tint[:-1])


def test_an_error_keeps_its_place_when_pickled() -> None:
    module = spvopt.assemble(INVALID)
    with pytest.raises(spvopt.InvalidError) as caught:
        spvopt.validate(module)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value)), *spvopt.faults(module)):
        assert isinstance(error, spvopt.InvalidError)
        assert (error.word_offset, error.id, error.line) == (14, 2, None)
        assert str(error) == str(caught.value)


def test_validation_takes_flags(uber: bytes) -> None:
    assert spvopt.faults(uber, ["--full"]) == []
    with pytest.raises(spvopt.InvalidError, match=r"vulkan1\.0"):
        spvopt.validate(uber, ["--target-env=vulkan1.0"])
    with pytest.warns(spvopt.UnverifiedWarning):
        spvopt.faults(uber, ["--full", "--target-env=opengl4.5"])


def test_text_goes_there_and_back(tint: bytes) -> None:
    text = spvopt.disassemble(tint, ["--raw-id"])
    assert spvopt.assemble(text, ["--preserve-numeric-ids"]) == tint
    with pytest.raises(spvopt.MalformedError) as caught:
        spvopt.assemble("OpCapability Shader\n  OpNonsense")
    assert (caught.value.line, caught.value.column) == (2, 3)


def test_a_warning_points_at_the_caller(newer: bytes) -> None:
    with pytest.warns(spvopt.UnknownWarning, match="left unchanged") as caught:
        assert spvopt.optimize(newer) == newer
    assert caught[0].filename == __file__
    result = spvopt.Optimizer().run(newer)
    assert [type(warning) for warning in result.warnings] == [spvopt.UnknownWarning]
    with pytest.raises(spvopt.UnsupportedError):
        spvopt.validate(newer)


def test_the_log_is_printed_or_returned(tint: bytes, capsys: pytest.CaptureFixture[str]) -> None:
    optimizer = spvopt.Optimizer(["-O", "--stats"])
    assert f"bytes: {len(tint)} -> " in optimizer.run(tint).log
    assert capsys.readouterr().err == ""
    optimizer.optimize(tint)
    assert f"bytes: {len(tint)} -> " in capsys.readouterr().err


def test_an_optimizer_can_be_pickled(tint: bytes) -> None:
    optimizer = spvopt.Optimizer(iter(["--strip-debug", "--ccp"]))
    copy = pickle.loads(pickle.dumps(optimizer))
    assert {copy} == {optimizer} != {spvopt.Optimizer()}
    assert copy.passes == ["strip-debug", "ccp"]
    assert copy.optimize(tint) == optimizer.optimize(tint) != tint


def test_specializing(uber: bytes) -> None:
    specializer = pickle.loads(pickle.dumps(spvopt.Optimizer().prepare(uber)))
    assert specializer.constants == [
        (0, "USE_FOG", "bool", 32, "false"),
        (1, "DENSITY", "float", 32, "0.25"),
    ]
    foggy = specializer.specialize({"USE_FOG": True, "DENSITY": 3.0})
    assert "OpConstant %float 3\n" in spvopt.disassemble(foggy)
    assert foggy == spvopt.specialize(uber, {0: True, 1: 3})
    assert foggy == spvopt.specialize(uber, {0: "true", 1: "!0x40400000"})
    assert "OpSpecConstant" in spvopt.disassemble(specializer.specialize({0: True}))
    assert "OpSpecConstant" not in spvopt.disassemble(specializer.specialize({}, freeze=True))

    verdict = spvopt.verify(uber, foggy)
    assert (bool(verdict), verdict.outcome) == (False, "different")
    with pytest.raises(spvopt.UsageError, match="named `FOG`"):
        specializer.specialize({"FOG": True})
    with pytest.raises(spvopt.UsageError, match="does not fit"):
        specializer.specialize({"USE_FOG": 0.5})
    with pytest.raises(TypeError, match="None is no bool"):
        specializer.specialize({"USE_FOG": None})
    with pytest.raises(TypeError, match="-1 is neither"):
        specializer.specialize({-1: True})
    with pytest.raises(TypeError, match=r"a mapping.* not list"):
        specializer.specialize(["USE_FOG=true"])


def test_a_pipeline_loses_what_the_next_stage_does_not_read(stages: list[bytes]) -> None:
    vertex, fragment = spvopt.optimize_pipeline(stages)
    assert len(vertex) < len(spvopt.optimize(stages[0]))
    assert spvopt.optimize_pipeline(reversed(stages)) == [fragment, vertex]
    with pytest.raises(spvopt.MalformedError) as caught:
        spvopt.optimize_pipeline([stages[0], b""])
    assert caught.value.stage == 1


@pytest.mark.parametrize(
    "call",
    [spvopt.optimize, spvopt.validate, spvopt.disassemble, lambda it: spvopt.verify(it, it)],
)
def test_other_threads_run_during_a_call(tint: bytes, call: Callable[[bytes], object]) -> None:
    gate, has_run = threading.Event(), threading.Event()

    def run_once_let_in() -> None:
        gate.wait()
        has_run.set()

    other = threading.Thread(target=run_once_let_in)
    interval = sys.getswitchinterval()
    # Now the other thread gets the GIL only if this one gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.set()
        for _ in range(10_000):
            call(tint)
            if has_run.is_set():
                return
        pytest.fail("the other thread never ran")
    finally:
        sys.setswitchinterval(interval)
        other.join()
