# Running out of something.

gpu-out-of-memory:
  remedy: >-
    The GPU ran out of memory. Check `nvidia-smi` for other processes, then lower the batch size or sequence length, or
    use mixed precision.
  rules:
    - level: error
      match: |
        CUDA out of memory
        _ALLOC_FAILED.*out of memory
        THCudaCheck FAIL .* error=2 : out of memory
        Check failed: .*cudaSuccess.*out of memory
        (GPU|CUDA|CUDA_ERROR)[ _]?(is )?out.of.memory (error|on device)|Cuda ?OutOfMemory|Out of memory error on GPU
        Failed to allocate (request for|memory for requested buffer of size)
        Error: .*GPU (is )?out of memory
        Error Code 2: OutOfMemory|std::bad_alloc: out_of_memory
        ResourceExhaustedError.*failed to allocate memory
        (cuda|runtime) (error|failure|failed).*out of memory
        cudaErrorMemoryAllocation
        OOM when allocating tensor
        RESOURCE.?EXHAUSTED(Error)?:.*(Out of memory|failed to allocate|OOM)
        Out of memory allocating [0-9,]+ bytes|OutOfMemoryError: Allocation on device
        of memory while trying to allocate \d
        Dst tensor is not initialized
        Cuda Runtime \(out of memory|Requested amount of GPU memory .* could not be allocated|HIP out of memory
        (Error|Internal|: F )\b.*CUDA_ERROR_OUT_OF_MEMORY
        cudaMalloc(Async)? failed
        Triton Error \[CUDA\]: out of memory
        (torch\.(cuda\.)?|cupy\.cuda\.memory\.)OutOfMemoryError: \w|ResourceExhaustedError.*\bOOM\b
        Error.*(not enough|insufficient|ran out of) (free )?(GPU|CUDA|device|video) (memory|RAM)
        (Failed to CUDA (calloc|malloc)|cuMemAlloc failed: out of memory|cudaMalloc.*(error|failed).*out of memory)
        No available memory for the cache blocks|Free memory on device .* is less than desired
        can be stored in KV cache|larger than the available KV cache memory|Error: .*have enough GPU RAM
      unless: OOM when allocating tensor.*device:CPU:0 by allocator (mkl)?cpu
    - level: error
      explains: [host-out-of-memory]
      match: |
        MemoryError: .*(device memory|cuMemAlloc|cudaMalloc|GPU memory)
    - level: warning
      survivable: true
      explains: [cudnn-execution-failed, cudnn-init-failed, cublas-failed, nccl-failed]
      match: |
        CUDA_ERROR_OUT_OF_MEMORY
        Allocator \(GPU_\d+_bfc\) ran out of memory

host-out-of-memory:
  remedy: >-
    The host, container or job ran out of main memory. Raise its limit, or use fewer loader workers and hold less data
    in memory.
  rules:
    - level: error
      match: |
        (^|[ .])_?(Array)?MemoryError(:( [^s]|$)|$| +Traceback)
        DefaultCPUAllocator: (can.t allocate|not enough) memory
        \[Errno 12\] Cannot allocate memory|unable to mmap .*Cannot allocate memory
        std::bad_alloc($|[^:])
        Detected \d+ oom.kill events?|Exceeded (job|step) memory limit|task \d+: Out Of Memory
        Out of memory: Kill(ed)? process|invoked oom-killer
        (Reason|status):\s+OOMKilled|OOMKilled"?[:=] ?true
        worker \(pid \d+\) is killed by signal: Killed
        OOM when allocating tensor.*device:CPU:0 by allocator (mkl)?cpu
        killed due to (the node running low on memory|memory pressure)
        The paging file is too small
        not enough memory: you tried to allocate|can.t allocate memory: you tried to allocate
        (fork|mmap|alloc).*: Cannot allocate memory|Cannot allocate memory \(12\)
        State: OUT_OF_MEMORY|TERM_MEMLIMIT|Memory cgroup out of memory
        Unable to allocate [0-9.]+ [KMGTP]iB for an array|ArrowMemoryError|oom-kill:constraint|killed by the OOM killer
        killed because it exceeded the memory limit|(job|step|process) \S* ?exceeded (its )?(virtual |real )?memory limit|job killed: p?v?mem \S+ exceeded limit
        The node was low on resource: memory|Some of (your|the) .* (have been OOM Killed|killed by the cgroup out-of-memory)
        (Ray|ray\.exceptions\.)OutOfMemoryError: \w|cannot allocate memory for thread-local data
        tried to allocate more memory than is available|crashed after using all available RAM
    - level: symptom
      explains: [nccl-failed]
      match: |
        (^ *|\d:? |\]|/s ?|/it ?)Killed\s*($|  )|Killed: 9$|line \d+: +\d+ Killed|\d\]\+? +(\d+ )?killed |signal: killed
        Signal 9 \(SIGKILL\) received|exitcode ?: -9\b|(return code =|exit code|exited with code) (-9|137)\b|(terminated|died) with (signal |<Signals.)SIGKILL
        (exited on|killed by|terminated (by|with)|received) signal:? (9|SIGKILL)\b|tasks? [0-9,-]+: Killed|SIGKILL\(-9\)

shared-memory-exhausted:
  remedy: >-
    /dev/shm is full. Enlarge it (`--shm-size` or `--ipc=host` in Docker, a memory-backed volume in Kubernetes), or use
    fewer loader workers.
  rules:
    - level: error
      explains: [disk-full, host-out-of-memory]
      match: |
        insufficient shared memory \(shm\)|workers are out of shared memory
        is killed by signal: Bus error
        unable to (write to|resize) file </torch_
        unable to allocate shared memory
        unable to (open|mmap) .*(shared memory object|file) </torch_.*(No space left|Cannot allocate memory)
        (Not enough|insufficient|out of) shared memory \(?(/dev/)?shm|/dev/shm (is full|has only|size)\b.*(error|too small)
        NCCL WARN .*(shm_open|shared memory).*(failed|No space left)
        Error while (creating|attaching to) shared memory segment
        /dev/shm.*No space left on device|No space left on device.*/dev/shm
        shm\S* NCCL WARN .*(posix_fallocate failed|No space left)
        Unexpected bus error encountered in worker|unable to (write to|resize) file <.*torch_(shm_)?\d+_\d
        ncclShm\w+.*(fail|error)|object store size .* exceeds /dev/shm size
        (failed to extend|Error while \w+) /dev/shm/|could not resize shared memory segment
        (Not enough|Insufficient) (free )?space (in|on) /dev/shm|(Error|failed).*/dev/shm.*(too small|is full|not enough|insufficient)
    - level: error
      explains: [disk-full]
      match: |
        _multiprocessing\.SemLock\(
      also: No space left on device

disk-full:
  remedy: >-
    A disk or quota is full. Free space where the evidence points (`df -h`, `docker system df`), or move the results,
    TMPDIR or CUDABENCH_CACHE to a larger disk.
  rules:
    - level: error
      explains: [jit-toolchain]
      match: |
        No space left on device
        Disk quota exceeded
        not enough (free )?(disk )?space (on the disk|in /)|Not enough disk space
        database or disk is full
        ENOSPC|errno = 28\b|\[Errno (28|122)\]
        The node was low on resource: ephemeral-storage|ephemeral local storage usage exceeds
        (Error|failed|fatal).*(insufficient|not enough|out of) (free )?(disk|storage) space|You don.t have enough free space in
        There is not enough space on the (disk|device)|NoSpaceLeftError|\bEDQUOT\b
        \(os error (28|112)\)|\[WinError (39|112)\]|ERROR_DISK_FULL
    - level: symptom
      match: |
        PytorchStreamWriter failed writing file|enforce fail at inline_container\S+ \. unexpected pos
