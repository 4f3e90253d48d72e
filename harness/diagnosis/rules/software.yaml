# What is installed: builds, libraries, compilers and Python packages.

cpu-only-build:
  remedy: >-
    The installed framework was built without CUDA. Uninstall every copy of it, then install its CUDA build alone.
  rules:
    - level: error
      explains: [gpu-not-visible, api-removed]
      match: |
        (Torch|PyTorch|Paddle) (is |was )?not (compiled|linked|built) with (CUDA|support for cuda)
        appears to be a GPU, but CUDA is not enabled
        (module 'torch\._C'|'module' object) has no attribute '_cuda_
        Cannot (initialize CUDA|get CUDA generator) without ATen_cuda library
        Could not run .(aten::empty|torchvision::)\S+ with arguments from the .CUDA. backend
        Distributed package doesn.t have NCCL built in
        (Error|Exception).*(not (compiled|built|linked) with (CUDA|GPU)|(compiled|built) without (CUDA|GPU))
        Error: .*(CUDA|GPU) support (was|is) (not enabled|disabled) (at|during) (compil|build)
        type torch\.cuda\.\w+ not available|libtorch_cuda\S* is not linked
        Backend .cuda. is not in the list of known backends
        Compile with USE_CUDA=1 to enable GPU|Cannot use GPU in CPU-only
        (Error|Exception).*(not (compiled|built) (with|for|against) (the )?(CUDA|GPU|NVIDIA)|CPU.only (build|version|binary|package))
        Cannot use CUDAPlace in CPU only|Error.*GPU is not enabled|GPU Tree Learner was not enabled in this build
        module 'faiss' has no attribute 'StandardGpuResources
    - level: error
      explains: [gpu-not-visible]
      match: |
        No OpKernel was registered to support Op .(Cudnn|Nccl)
      also: <no registered kernels>
    - level: warning
      explains: [gpu-not-visible]
      match: |
        CUDA-enabled jaxlib is not installed
        GPU .*requested, but not (compiled|built) with (GPU|CUDA)
        provider .(CUDA|Tensorrt)ExecutionProvider. is not in available provider names
        not compiled with GPU offload support|Please use the GPU version of (Paddle|MXNet)
        jaxlib\.xla_\w+' has no attribute 'GpuAllocatorConfig

cuda-library-missing:
  remedy: >-
    A CUDA library that the framework needs is absent, or present only in another version. Install the version that the
    evidence names (the framework's `nvidia-*` wheels, or a matching image) and check LD_LIBRARY_PATH.
  rules:
    - level: error
      explains: [gpu-not-visible]
      match: |
        (Error|libraries):.* (<cuda-library>)\S* cannot open shared object
        Could not (load|locate) (library )?(lib)?(cudnn|cublas|zlibwapi)\S*(\.so|\.dll)
        Unable to load any of \{(lib)?cu
        (Error|libraries):.* (<cuda-library>)\S*( or one of its dependencies|: No such file| not found)
        WinError 126\] The specified module could not be found.*(cu(dnn|blas|fft|sparse|solver|dart)|nvrtc)
        Library not loaded: \S*(<cuda-library>)
        (<cuda-library>)\S* => not found|cu(dnn|blas|dart)\w*64_\d+\.dll -> not found
        (^|native library: )(<cuda-library>)\S* cannot open shared object
        Could not find (the )?(cuDNN|cuBLAS) library|The cu[a-z]+ library was not found
        Error loading .*(<cuda-library>)\S* cannot open shared object
        Library (lib)?cu\S+ is not found or cannot be loaded
        (<cuda-library>)\S* not found in the system path
        Unable to load cu[a-z]+\. Is it installed
        Could not find '(cudart|cudnn|cublas)64_\d+\.dll'
        CUDNN_STATUS_(SUBLIBRARY_LOADING_FAILED|NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE)
        failed to open (lib)?nvrtc-builtins
        (Error|Exception).*(Could not find module|Failed to load|Unable to load|cannot load library|dlopen).*(<cuda-library>|cu(dnn|blas|blasLt|dart|fft|sparse|solver)\w*64_)
        Invalid handle\. Cannot load symbol cu(dnn|blas)|DynamicLibNotFoundError
        CUDA wasn.?t able to be loaded|Failed to create (CUDA|Tensorrt)ExecutionProvider\. (Require|Please)
        LoadLibrary failed with error 126.*providers_(cuda|tensorrt)
        third-party dynamic library \((<cuda-library>|cu)\S*\) that Paddle depends on is not configured
        (: F|\bF\d+) .*(_stub\.cc.*symbol not found|could not find cu\w+ in (cudnn|cublas) DSO)
      unless: undefined symbol:? cu|undefined symbol:? _ZN\d+cudnn
    - level: symptom
      explains: [gpu-not-visible]
      match: |
        this machine only has: .*xla_gpu
        Registered devices: .*XLA_GPU
        available devices are .*XLA_GPU
      unless: "(only has:|available devices are) .*[/:]gpu:0|Registered devices: .*[ \\[]GPU"
    - level: warning
      explains: [gpu-not-visible, cudnn-init-failed, cublas-failed]
      match: |
        Could not (load dynamic|dlopen) library .(lib)?(cublas|cudnn|cufft|curand|cusolver|cusparse)
        Couldn.t open CUDA library (lib)?(cublas|cudnn|cufft|curand)
        Cannot dlopen some GPU libraries
        (Unable to|Failed to|Could not|Cannot) (load|open|find) (the )?(cuDNN|cuBLAS|cuFFT|cuRAND|cuSOLVER) (DSO|library)
        Failed to load library.*(<cuda-library>)\S* cannot open shared object
      unless: failed call to cuInit|library .(libcuda\.so|nvcuda\.dll)
    - level: warning
      explains: [gpu-not-visible]
      match: |
        Could not (load dynamic|dlopen) library .(lib)?cudart
      also: Skipping registering GPU devices
      unless: failed call to cuInit|library .(libcuda\.so|nvcuda\.dll)

cuda-library-mismatch:
  remedy: >-
    The process loaded a CUDA library of another version than the framework was built for. Take other CUDA folders off
    LD_LIBRARY_PATH and LD_PRELOAD, or install the version that the evidence names.
  rules:
    - level: error
      explains: [gpu-not-visible, python-abi-mismatch, cuda-library-missing, jit-toolchain]
      match: |
        Loaded runtime CuDNN library:
        cuDNN version (incompatibility|mismatch)
        cuDNN version \S+ (is )?(incompatible|too old)|linked against cuDNN \S+ but loaded.*error
        CUDA (version|runtime) mismatch|CUBLAS_STATUS_\w+.*version mismatch
        (cuBLAS|cuDNN|cuSOLVER|cuSPARSE|cuFFT|CUDA) version.*must be at least as new as the version against which
        CUDNN_STATUS_(SUBLIBRARY_)?VERSION_MISMATCH
        Loaded runtime (cuDNN|cuBLAS|NCCL) library|Error.*(NCCL|cuBLAS|cuDNN) (library )?version.*(mismatch|does not match|incompatible)
        Error.*compiled (with|against) (CUDA|cuDNN)\b.*but (linked|found|loaded|the runtime)
        Outdated cu[a-z]+ installation found
        Found cu[a-z]+ version \d+, but JAX was built\s
        were compiled with different CUDA (major )?versions
        detected CUDA version \S+ mismatches the version
        Installed CUDA version \S+ does not match the version torch was compiled with
        Cuda extensions are being compiled with a version of Cuda that does not match
        undefined symbol:? _*(nvJitLink|nccl|cublas|cudnn|cusparse|cusolver|cupti|nvrtc|cuda|ZN\d+cudnn)
        symbol \S+,? version (<cuda-library>)\S* not defined in file
        undefined symbol: \S+, version (<cuda-library>)
        version .(<cuda-library>)\S* not found

jit-toolchain:
  remedy: >-
    Code compiled at run time lacked a tool, or found the wrong one. Install what the evidence names (a C compiler,
    Python's headers, or ptxas, nvcc and libdevice of the framework's CUDA), or turn compilation off.
  rules:
    - level: error
      match: |
        libdevice (not found at|is required by this HLO module)
        (Not.found|INTERNAL|UNAVAILABLE|Error): .*(ptxas not found|Couldn.t find a suitable version of (ptxas|nvlink))
        Error: .*(Failed to launch ptxas|Couldn.t (invoke|get) ptxas|Cannot find ptxas|ptxas (exited|returned)|No PTX compilation provider)
        (\d:|^) ?F (\S+/\S+|\S+\.cc\S+) .*ptxas|\bF\d\d\d\d .*ptxas
        ptxas.*Unsupported \.version
        Failed to find C compiler|No working C\+\+ compiler found|InvalidCxxCompiler|Compiler: \S+ is not found
        Cannot find a working triton installation
        libcuda\.so cannot found
        ld: cannot find -lcu
        fatal error.* (Python|cu[a-z]+\w*|crt/host_\w+)\.h: No such file
        (CalledProcessError: |failed \()Command .*(gcc|[gc]\+\+|[/\\'](t?cc|cl)|clang(\+\+|-cl)?|ptxas|nvcc|ninja)(-\d+)?(\.exe)?'
        Ninja is required to load C\+\+ extensions
        CUDA_HOME (environment variable is not set|does not exist)
        No such file or directory: '\S*(nvcc|ptxas)'
        unsupported GNU version
        CppCompileError|PTXASError|NVRTC_ERROR_COMPILATION
        Error: .*(ptxas (is )?too old|ptxas \S+ has a bug|nvlink (error +:|fatal)|Failed to (find|locate) (CUDA headers|ptxas))
        Error.*: '(gcc|g\+\+|cc|cl|which g\+\+)'$|Cannot find compiler|Failed to find MSVC
        TritonMissing|Triton only support CUDA 10
        (gcc|g\+\+|cc|c\+\+): (fatal )?error.*(cannot execute|trying to exec) .cc1|nvcc fatal +: (Unknown option|Value .c\+\+|Host compiler)
        nvrtc: error: |cupy\S*CompileException|NvvmSupportError|Error.*(libNVVM cannot be found|Missing libdevice file)
        nvcc fatal +: (Path to libdevice|Cannot find compiler|Failed to preprocess)
        Command '\['where', 'cl'\]' returned non-zero
        error: .*(command '\S*(nvcc|gcc|g\+\+)' failed|Microsoft Visual C\+\+ \S+ (or greater )?is required)
    - level: symptom
      match: |
        Error building extension
        Setting up (PyTorch|TensorFlow) plugin .*Failed|Unable to JIT load|ninja: build stopped: subcommand failed
        No PTX compilation provider is available
        error: Can.t find libdevice
        (Error|Exception):.*\b(ptxas|nvcc|libdevice|NVRTC|Python\.h)\b
        JIT compilation failed
        failed to load PTX text as a module
        a PTX JIT compilation failed|PTX JIT compiler library not found
        nvrtc compilation failed
        Triton Error \[CUDA\]: device kernel image is invalid
    - level: warning
      survivable: true
      match: |
        nvcc: (command )?not found

python-abi-mismatch:
  remedy: >-
    Two installed packages were built for different versions of each other, or of the system's libraries. Install them
    together in a fresh environment from one lock, and rebuild any extension against it.
  rules:
    - level: error
      explains: [api-removed]
      match: |
        \.so\S* undefined symbol: _*(Z|Py|TH|iJIT)
        size changed, may indicate binary incompatibility\. Expected
        Error: module compiled against (API|ABI) version
        numpy\.(_?core\.)?(_?multiarray|umath|_multiarray_umath) failed to import
        AttributeError: _ARRAY_API not found|RuntimeError: Numpy is not available
        Descriptors cannot (not )?be created directly
        requires version \S+ of the Protocol Buffer runtime|from google\.protobuf\S* import .*\nImportError: cannot import name
        Protobuf Gencode/Runtime versions|gencode \S+ runtime \S+ (Runtime version|Same major)
        cannot import name '(builder|runtime_version)' from 'google\.protobuf
        operator torch(vision|audio)::\w+ does not exist
        No such operator (torchvision|torchaudio|torch_\w+|xformers)::
        Couldn.t load custom C\+\+ ops
        version .(GLIBCXX|GLIBC|CXXABI)_[0-9.]+. not found
        jaxlib (is )?version \S+ .*(requires version|incompatible with jax)
        PJRT (API version|plugin).*(mismatch|does not match)|Mismatched PJRT plugin
        Python version mismatch: module was compiled for
        Error: .*lib(c10|torch|python3)[0-9a-z_.]*\.so\S* cannot open shared
        ImportError: .* undefined symbol|OSError: .* undefined symbol
        ImportError: .*(Symbol not found: _|The specified procedure could not be found|does not define module export)
        cannot import name \S+ from 'google\.protobuf|google\.protobuf\S*' has no attribute
        Unable to convert function return value to a Python type! The signature was\s+\(\) -> handle
        Numba needs NumPy \S+ or (less|greater)
        generic_type: cannot initialize type|module functions cannot set METH_CLASS
        has the wrong size, try recompiling|All ufuncs must have type .numpy\.ufunc|DLL load failed while importing _C\b
        Error.*(was|were) (built|compiled) (with|for|against) (a different version of )?(PyTorch|torch|NumPy|TensorFlow|Python)\b
        Error: .*jax(lib)? .*(requires jaxlib|is newer than and incompatible)
        C-API version mismatch|Incompatible (ABI|pybind11)|generic_type: type \S+ referenced unknown base type
    - level: error
      match: |
        Error: .*numpy
      also: compiled using NumPy 1\.x cannot be run in|Failed to initialize NumPy
    - level: warning
      survivable: true
      explains: [api-removed]
      match: |
        xFormers can.t load C\+\+/CUDA extensions
        compiled using NumPy 1\.x cannot be run in
        module compiled against (API|ABI) version

api-removed:
  remedy: >-
    The code uses a name that this version of the library does not have. Move the code to its replacement, or pin the
    version it was written for.
  rules:
    - level: error
      match: |
        AttributeError: .*(was|has been|were) (removed|deprecated)
        ^module '(<library>)(\.[a-z0-9_.]+)?' has no attribute
        Error: module \W{0,3}(<library>)(\.[a-z0-9_.]+)?\W{0,3} has no attribute
        Error: .*No module named .?((<library>)\.\w|(distutils|imp)'?$)
        Error: .*cannot import name \S+ from .?(<library>)\b
        Unrecognized keyword arguments? passed to \w+: \{'(fused|renorm|time_major|batch_input_shape|input_length|weights)
        Argument\(s\) not recognized: \{'(lr|decay)'
        object has no attribute '(predict_classes|predict_proba|(fit|predict|evaluate)_generator|get_updates|_get_distribution_strategy)'
        '_\w+DataLoaderIter' object has no attribute 'next'
        Legacy autograd function with non-static forward method is deprecated
        Use .?tensor\.item\(\).? (in Python )?.*to convert a 0-dim tensor
        fatal error: THC/THC\w*\.h: No such file
        unrecognized arguments: --local-rank
        Error: .*(has been|was|is) (deprecated and )?(removed|renamed|discontinued|replaced) (in|since) (\w+ )?v?\d+\.\d
        unexpected keyword argument '(gpus|evaluation_strategy|use_multiprocessing|time_major|progress_bar_refresh_rate)'
        Error: .*(is only available|only supported) (in|with) (TF|TensorFlow|Keras) ?[12]
        cannot import name '?(CuDNN(LSTM|GRU)|multi_gpu_model)
        (Runtime|Value|Import|NotImplemented|Type)Error: .*(is no longer supported|(was|has been|is now) removed|deprecated since version)
        Error: .* (is|are) (not supported|deprecated) (in|with) (Keras 3|the new Keras optimizer)
        Error: .*is not (supported|compatible) (when|with) eager execution
    # A keyword or a private attribute that a framework's own frame refuses is most often one that another version had.
    - level: symptom
      match: |
        -packages.(<library>)[/\\].*[\n](.*[\n])?(.*[~^][\n])?.*TypeError: \S*__init__\(\) got an unexpected keyword argument
        TypeError: (Trainer|\w*TrainingArguments|Accelerator|ReduceLROnPlateau)\.__init__\(\) got an unexpected keyword
        '(Model|Sequential|Functional|\w*Checkpoint|TensorBoard|Adam|SGD|Trainer|\w*Cache)' object has no attribute '_[a-z]
