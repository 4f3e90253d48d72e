"""The logs here are written for these tests, in the libraries' formats."""

import io
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.diagnosis import CAUSES, diagnose_file, diagnose_stream, remedy
from harness.diagnosis.formats import BLOCK

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.00 GiB"
STEPS = "".join(f"step {n} loss=0.{n}\n" for n in range(5))
BUG = 'Traceback (most recent call last):\n  File "/job/fit.py", line 9, in <module>\n    row["y"]\nKeyError: \'y\'\n'
NO_CUDNN = (
    "W dso_loader.cc:64] Could not load dynamic library 'libcudnn.so.8'; "
    "dlerror: libcudnn.so.8: cannot open shared object file: No such file or directory\n"
)
NO_DEVICE = (
    "InvalidArgumentError: Cannot assign a device for operation x: on /device:GPU:0 but available devices are []\n"
)
NCCL = "torch.distributed.DistBackendError: NCCL error in: Group.cpp:10, remote process exited\n"
KEYWORD = "TypeError: __init__() got an unexpected keyword argument 'old'"

FAULTS = {
    "gpu-hardware-fault": "kernel: NVRM: Xid (PCI:0000:17:00): 48, pid=7, An uncorrectable double bit error",
    "driver-library-mismatch": "pynvml.NVMLError_LibRmVersionMismatch: RM has detected an NVML/RM version mismatch.",
    "driver-too-old": "cupy.CUDARuntimeError: cudaErrorInsufficientDriver",
    "container-gpu-runtime": "Error: unresolvable CDI devices nvidia.com/gpu=3",
    "gpu-busy": "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable",
    "gpu-not-visible": "RuntimeError: No CUDA GPUs are available",
    "gpu-arch-unsupported": "ptxas fatal   : Value 'sm_121' is not defined for option 'gpu-name'",
    "cpu-only-build": "AttributeError: module 'torch._C' has no attribute '_cuda_setDevice'",
    "cuda-library-missing": "ImportError: libcusparseLt.so.0: cannot open shared object file",
    "cuda-library-mismatch": "ImportError: /v/libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_4",
    "jit-toolchain": "/tmp/x/main.c:5:10: fatal error: Python.h: No such file or directory",
    "python-abi-mismatch": "ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found",
    "api-removed": "AttributeError: module 'tensorflow' has no attribute 'Session'",
    "gpu-out-of-memory": OOM,
    "host-out-of-memory": "OSError: [Errno 12] Cannot allocate memory",
    "shared-memory-exhausted": "RuntimeError: unable to write to file </torch_1_2>: No space left on device",
    "disk-full": "OSError: [Errno 28] No space left on device: 'model.pt'",
    "illegal-memory-access": "Loss.cu:250: block: [0,0,0], thread: [3,0,0] Assertion `t < n_classes` failed.",
    "replica-shape-mismatch": "RuntimeError: Input tensor at index 1 has invalid shape [4, 7], but expected [4, 9]",
    "empty-replica-batch": "F cuda_dnn.cc:533] could not convert BatchDescriptor {count: 0 feature_map_count: 8}",
    "cudnn-init-failed": "XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed.",
    "cudnn-unsupported-input": "RuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM",
    "cudnn-execution-failed": "RuntimeError: GET was unable to find an engine to execute this computation",
    "cublas-failed": "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    "nccl-failed": NCCL.strip(),
}
NOISE = [
    "conv.py:4: UserWarning: Plan failed with a cudnnException: cudnn_status: CUDNN_STATUS_NOT_SUPPORTED\n",
    "conv.py:4: UserWarning: fell back after CUDNN_STATUS_INTERNAL_ERROR\n" + STEPS,
    "W bfc.cc:1] Allocator (GPU_0_bfc) ran out of memory trying to allocate 1GiB. "
    "The caller indicates that this is not a failure\n",
    "E cuda_driver.cc:9] failed to allocate 7.9G from device: CUDA_ERROR_OUT_OF_MEMORY\n" + STEPS,
    NO_CUDNN.replace("libcudnn.so.8", "libcudart.so.11.0"),
    NO_CUDNN.replace("libcudnn", "libnvinfer"),
    "E cuda_platform.cc:51] failed call to cuInit: UNKNOWN ERROR (303)\n" + STEPS,
    "INFO Unable to initialize backend 'rocm': module 'jaxlib.xla_extension' has no attribute 'GpuAllocatorConfig'\n",
    "Exception ignored in: <function Loader.__del__>\n" + BUG,
    "W op_kernel.cc:1] BaseCollectiveExecutor::StartAbort Out of range: End of sequence\n",
    "epoch 2: test error 803.5, mean squared error: 0.25, MeanAbsoluteError 3\n",
    "ERROR: could not reach the dashboard\n" + STEPS,
    "fatal: not a git repository (or any parent)\n",
    "If you see `CUDA error: invalid device function`, reinstall.\n",
    "/usr/bin/ld: cannot find -lcufile: No such file or directory\ncollect2: error: ld returned 1 exit status\n",
    "MeanSquaredError: 0.25\n",
    "WARNING could not load the font, failed to cache it\n12 passed, 0 failed\n",
    "ready\n",
    "[eval][CRITICAL] top-1 accuracy on the held-out set: 0.7612\n",
    "job | NOTE: /dev/shm has its default size, which can be\njob |    insufficient for several loaders.\n",
    "ERROR: alpha 1.0 has requirement beta<2, but you'll have beta 2.1\n",
    "no cache yet, and only 3 shards are required\n",
]


def diagnose(text):
    return diagnose_stream(io.BytesIO(text if isinstance(text, bytes) else text.encode()))


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named_with_its_line_alone_and_among_noise(cause):
    for log in (FAULTS[cause], "".join(NOISE) + FAULTS[cause] + "\nAborted (core dumped)\n"):
        found = diagnose(log)
        assert (found.cause, found.evidence[0], found.remedy) == (cause, FAULTS[cause], remedy(cause))


@pytest.mark.parametrize("noise", NOISE)
def test_noise_is_no_failure_and_does_not_take_the_blame_for_a_bug(noise):
    assert diagnose(noise).cause == "none"
    found = diagnose(noise + BUG)
    assert (found.cause, found.evidence) == ("unknown", ['File "/job/fit.py", line 9, in <module>', "KeyError: 'y'"])


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (FAULTS["illegal-memory-access"] + "\n" + FAULTS["cublas-failed"], "illegal-memory-access"),
        (NCCL + OOM, "gpu-out-of-memory"),
        (OOM + "\n\nDuring handling of the above exception:\n" + BUG, "gpu-out-of-memory"),
        (OOM + "\n" + STEPS + BUG, "unknown"),
        (OOM + "\n" + STEPS + FAULTS["disk-full"], "disk-full"),
        (NO_DEVICE, "gpu-not-visible"),
        (NO_CUDNN + NO_DEVICE, "cuda-library-missing"),
        (NO_CUDNN + "E failed call to cuInit: UNKNOWN ERROR (303)\n" + NO_DEVICE, "gpu-not-visible"),
        (NO_CUDNN + BUG, "unknown"),
        ("UserWarning: The NVIDIA driver on your system is too old\n" + FAULTS["gpu-not-visible"], "driver-too-old"),
        (
            '    raise AssertionError("Torch not compiled with CUDA enabled")\n' + FAULTS["gpu-not-visible"],
            "gpu-not-visible",
        ),
        ('    if "CUDA out of memory" in str(error):\n' + BUG, "unknown"),
        ("RuntimeError: CUDA error: no kernel image is\navailable for execution on the device", "gpu-arch-unsupported"),
        ("\x1b[0;31mRuntimeError\x1b[0m: No \x1b[1mCUDA\x1b[0m GPUs are available", "gpu-not-visible"),
        (" 10%|#  | 1/10\r 20%|## | 2/10\rKilled\n", "host-out-of-memory"),
        ("Segmentation fault (core dumped)", "unknown"),
    ],
)
def test_the_root_cause_wins(log, cause):
    assert diagnose(log).cause == cause


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("  what():  CUDA error: uncorrectable NVLink error detected in the execution", "gpu-hardware-fault"),
        ("RuntimeError: linking failed: nvlink error   : Undefined reference to 'f'", "jit-toolchain"),
        ("3/9 [1s/it]THCudaCheck FAIL file=/src/Storage.cu line=5 error=2 : out of memory", "gpu-out-of-memory"),
        ("THCudaCheck FAIL file=/src/General.cpp line=5 error=11 : invalid argument\n" + STEPS, "none"),
        ("modprobe: FATAL: Module nvidia not found in directory /lib/modules/6.8", "gpu-not-visible"),
        ("UserWarning: provider 'CUDAExecutionProvider' is not in available provider names", "cpu-only-build"),
        ("RuntimeError: CUDA_PATH is set but CUDA wasnt able to be loaded.", "cuda-library-missing"),
        ("CalledProcessError: Command '['C:\\vs\\cl.exe', 'k.c']' returned non-zero exit status 2", "jit-toolchain"),
        ("CalledProcessError: Command '['/usr/bin/gcc-12', 'k.c']' returned non-zero exit status 1", "jit-toolchain"),
        ("CalledProcessError: Command '['tar', 'x']' returned non-zero exit status 2", "unknown"),
        (f'  File "/v/site-packages/lightning/a.py", line 7, in f\n    g(**kw)\n{KEYWORD}', "api-removed"),
        (f'  File "/job/fit.py", line 7, in f\n    g(**kw)\n{KEYWORD}', "unknown"),
        ("job.sh: line 4: 77 Killed python fit.py", "host-out-of-memory"),
        ("MemoryError: could not get 512 bytes of device memory", "gpu-out-of-memory"),
        ("    assert torch.cuda.is_available()\nAssertionError", "gpu-not-visible"),
        ("SetupError: the driver is too\nold for this CUDA", "driver-too-old"),
        ("OSError: [WinError 112] Nicht genug Speicherplatz", "disk-full"),
        ("mpirun noticed that process rank 2 exited on signal 9 (Killed).", "host-out-of-memory"),
        ("Memory access fault by GPU node-2 on address 0x1000.", "illegal-memory-access"),
        ("Mismatched ALLREDUCE tensor shapes: One rank sent a tensor of shape [3]", "replica-shape-mismatch"),
        ("ValueError: input 1 has invalid size: got 4x7, but expected 4x9", "replica-shape-mismatch"),
        ("TypeError: Caught TypeError in replica 3 on device 3.", "empty-replica-batch"),
        ("TypeError: Caught TypeError in replica 3 on device 3.\nTypeError: 'int' object is not callable", "unknown"),
        ("TypeError: Caught TypeError in replica 0 on device 0.", "unknown"),
        ("Expected contiguous tensor (while checking arguments for cudnn_grid_sampler)", "cudnn-unsupported-input"),
        ("    except torch.cuda.OutOfMemoryError:\n" + BUG, "unknown"),
        ("n1:7:9 [0] NCCL WARN NET/IB : Got async event : port error\n" + STEPS, "none"),
        ("[1]  77 IOT instruction (core dumped)  python fit.py", "unknown"),
        ("thread 'main' panicked at src/load.rs:4:9:", "unknown"),
    ],
)
def test_other_wordings_and_their_look_alikes(log, cause):
    assert diagnose(log).cause == cause


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("EngineError: this model wants 9 GB of VRAM, and there is not enough memory", "gpu-out-of-memory"),
        ("SetupError: please update the driver; this CUDA build wants 550", "driver-too-old"),
        ("RuntimeError: fused attention is only built for sm_90 devices", "gpu-arch-unsupported"),
        ("solver: cudaSetDevice(0) failed with code 46", "gpu-busy"),
        ("ValueError: lengths differ across ranks", "replica-shape-mismatch"),
        ("RuntimeError: expected every tensor on one device, found cuda:0 and cpu", "unknown"),
        ("FileNotFoundError: [Errno 2] No such file or directory: '/srv/cudnn/nccl/rows.csv'", "unknown"),
        ("ValueError: bad header in /srv/nccl/failed/rows.csv", "unknown"),
        ("this build runs only on sm_90 devices", "gpu-arch-unsupported"),
        ("loader: could not open the index", "unknown"),
    ],
)
def test_an_unfamiliar_wording_is_read_by_its_words(line, cause):
    found = diagnose(STEPS + line)
    assert (found.cause, found.evidence) == (cause, [line])


def test_a_complaint_counts_only_at_the_end_and_not_against_a_command_that_succeeded(tmp_path):
    (log := tmp_path / "log").write_text(complaint := "could not open the index\n")
    assert diagnose(complaint + STEPS).cause == diagnose_file(log).cause == "none"


@pytest.mark.parametrize("log", ["", " \r\n\t\n", "\ufeff", "\x1b[0m\n"])
def test_an_empty_log_is_not_called_healthy_unless_its_command_succeeded(log, tmp_path):
    assert (diagnose(log).cause, diagnose(log).evidence) == ("unknown", ["The log is empty."])
    (tmp_path / "log").write_text(log)
    assert diagnose_file(tmp_path / "log").cause == "none"


def test_ranks_killed_after_an_exception_did_not_run_out_of_memory():
    assert diagnose(BUG + "srun: error: n1: tasks 1-3: Killed\n").cause == "unknown"


def test_a_long_flood_hides_nothing_after_it():
    flood = "Error: CUDA is out of cake, memory is fine\n" * (BLOCK // 4)
    assert diagnose(flood + OOM).cause == "gpu-out-of-memory"


def test_the_first_rank_to_fail_is_blamed_and_not_the_launcher():
    first = "".join(f"[rank1]: {line}\n" for line in BUG.splitlines())
    launcher = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n"
    found = diagnose(f"{first}[rank0]: {NCCL}[rank2]: RuntimeError: Connection closed by peer\n{launcher}")
    assert found.cause == "unknown"
    assert found.evidence == ['[rank1]:   File "/job/fit.py", line 9, in <module>', "[rank1]: KeyError: 'y'"]


@pytest.mark.parametrize("filler", ["x", "x" * 63 + "\n"])
@pytest.mark.parametrize("before", [BLOCK - 30, 2 * BLOCK - 30, 3 * BLOCK - 30])
def test_a_message_across_two_blocks_is_found(filler, before):
    found = diagnose((filler * before)[:before] + " " + OOM + " " + (filler * BLOCK)[:BLOCK])
    assert found.cause == "gpu-out-of-memory"
    assert OOM[:28] in found.evidence[0] and len(found.evidence[0]) < 1000


def test_a_real_error_inside_a_flood_of_its_harmless_twin_is_found():
    flood = NOISE[0] * (3 * BLOCK // len(NOISE[0]))
    assert diagnose(flood).cause == "none"
    assert diagnose(flood + "RuntimeError: CUDNN_STATUS_NOT_SUPPORTED\n" + flood).cause == "cudnn-unsupported-input"


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_message_of_two_lines_needs_no_final_newline(end):
    found = diagnose(STEPS + "You requested GPUs: [0, 1]\n But your machine only has: []" + end)
    assert found.cause == "gpu-not-visible"


def test_an_exception_is_found_however_much_follows_it():
    assert diagnose(BUG + "cleaning up\n" * BLOCK).evidence[-1] == "KeyError: 'y'"


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.binary(max_size=30) | st.sampled_from([t.encode() for t in (*NOISE, BUG, "\x1b]0;x\x07", "\r")])))
def test_any_bytes_around_a_fault_give_its_cause_and_plain_text(parts):
    assert diagnose(b"".join(parts)).cause in CAUSES
    found = diagnose(b"".join(parts) + b"\n\n" + OOM.encode() + b" \x1b]0;title\x07\x9b\xff")
    assert found.cause == "gpu-out-of-memory"
    assert not any(
        (ord(character) < 32 and character != "\t") or 127 <= ord(character) < 160
        for character in "".join(found.evidence)
    )


def test_the_command_reads_files_and_standard_input_in_order(tmp_path):
    def cudabench(*arguments):
        command = [sys.executable, "-m", "harness", "diagnose", *map(str, arguments)]
        return subprocess.run(command, input=f"[bold]{OOM}", capture_output=True, text=True)

    (log := tmp_path / "a.log").write_text(STEPS)
    assert json.loads(cudabench(log, "-", "--format", "json").stdout) == [
        {"file": str(log), "cause": "none", "evidence": [], "remedy": remedy("none")},
        {
            "file": "-",
            "cause": "gpu-out-of-memory",
            "evidence": [f"[bold]{OOM}"],
            "remedy": remedy("gpu-out-of-memory"),
        },
    ]
    assert f"-: gpu-out-of-memory\n  > [bold]{OOM}\n" in cudabench().stdout
    missing = cudabench(tmp_path / "absent.log")
    assert missing.returncode == 2 and "cannot read the log" in missing.stderr
