# Patterns that belong to no single cause. The format is in docs/failures.md.

# <name> in any pattern stands for these.
terms:
  cuda-library: lib(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cupti|cufile|nccl|nvrtc|nvJitLink|nvToolsExt|nvinfer|nvshmem|npp)
  library: tensorflow|tensorflow_core|keras|tf_keras|torch|torchvision|torchtext|torchaudio|jax|jaxlib|flax|numpy|scipy|sklearn|pandas|PIL|tensorflow_estimator|optax|collections|pytorch_lightning|lightning|transformers|huggingface_hub|diffusers|accelerate|torchmetrics|triton|haiku|tensorflow_probability|matplotlib|inspect|tf|np|cv2|gym|timm|peft|trl|datasets|deepspeed|vllm|mmcv|mmengine|librosa|skimage|numba|cupy|xformers|pkgutil|tensorflow_addons|torchdata|ml_dtypes|chex|orbax|tokenizers|bitsandbytes|gradio|pydantic|networkx|tensorboard|onnx|gensim|xgboost|torch_geometric|typing_extensions|distutils|setuptools|jinja2
  gpu: (GPU|CUDA|NVIDIA)
  absent: (not (be )?(found|available|detected|present|installed|loaded|located|opened)|unavailable|missing|no such file|(can.?t|can ?not|could ?n.?t|could not|unable to|failed to) (find|locate|detect|load|open|dlopen))
  code: ((cuda|\bcu(Init|Ctx|Mem|Device|Module|Launch))\w*(\(.*\))?:? (\w+:? ){0,3}(error|code|returned|status|failure|result)[:= (#]+|cudaSuccess \()
  replica: replica_[1-9]|in replica [1-9]|tower_[1-9]

# What launchers and log collectors put before a line. Up to three may follow `^` or `\n` in any pattern.
prefixes: |
  \[[^\]\n]*\](?:<std\w+>)?:? ?
  [ #]?[0-9][0-9:/.,TZ+-]*[ \t]
  \([^)\n]*pid=[^)\n]*\)[ ]
  [a-z][\w.-]*(?:\d:| +\|)[ ]
  [A-Z][a-z][a-z] +\d+ [0-9:.]+ \S+ \S+:[ ]
  [^\t\n]+\t[^\t\n]+\t
  std(?:out|err) [FP][ ]|E   |>[ ]
prefix-end: |-
  (?:^|  |[\]:)|>\t] ?|\dZ? |(?:out|err) [FP] |E   )

# What healthy runs print, and source code quoted in tracebacks. Each is erased to the end of its line before the rules
# are applied. Case matters here; begin with plain text, which keeps a large log quick.
harmless: |
  Plan failed with a cudnnException
  Allocator \(\w+\) ran out of memory trying to allocate .*(this is not a failure|performance gains)
  could not destroy cudnn handle
  raise [\w.]+(Error|Exception)\(
  if ["'][^"'\n]+["'] (not )?in \w
  Failed to load image Python extension
  RuntimeWarning: numpy\.\w+ size changed
  Could not (load dynamic|dlopen) library '(lib)?(nvinfer|cupti)
  NCCL INFO
  dlerror: lib\S+ cannot open shared object
  Unable to initialize backend '(rocm|tpu|tpu_driver|plugin)'
  CUDA out of memory.*([Ss]kipping|[Rr]etrying|[Rr]educing) (this |the |with )?(smaller )?batch
  OOM: Ran out of memory with exception
  Exception ignored (in|on calling).*\n(Traceback.*\n( .*\n)+)?
  ERROR: (pip's dependency resolver|ld\.so: object .* ignored)
  ERROR: \S+ \S+ (has requirement|requires \S+ which is not installed)|ERROR: After October 2020
  Executor start aborting \(this does not indicate an error.*You must feed a value
  CUDA error: no error
  If you (get|see|encounter|run into|experience|hit)\b
  Unable to register cu\w+ factory
  fatal: (not a git repository|[Nn]o names found|detected dubious ownership|Not a git repository)
  ld: cannot find -l(aio|cufile).*(\ncollect2: )?
  error: XDG_RUNTIME_DIR
  error: (couldn.t chdir to|Unable to create TMPDIR|Setting TMPDIR|TMPDIR \S+ is not writeable)
  triton/autotune: No such file
  cupti_(tracer|error_manager|interface)\S*\]
  meta_optimizer\.cc:\d+\]
  Error occurred when finalizing GeneratorDataset
  Failed to open libibverbs
  Skipping cancelled (en|de)queue
  AbsoluteError\b
  SquaredError\b
  PercentageError\b
  CalibrationError\b
  optimizations will not be enabled.*\n(Error caught was|Traceback.*\n( .*\n)+)
  │ +(❱ +)?\d+ │
  \d     +(f?"|f?'|# )

# A Python exception, after any prefix that a launcher or logger put before it.
exception: |-
  (^|[\]:)|] ?)\s*([a-z_][\w.]*\.)?([A-Z]\w*(Error|Error_\w+|Exception|Interrupt|[a-z]Failed)|Exception|StopIteration)( ?:|$| +Traceback)

# Other signs that a program failed.
failure: |
  Traceback \(most recent call last\)
  Fatal Python error|Timeout \(\d+:\d+:[0-9.]+\)!
  (Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted)( +\(core dumped\)|$)
  terminate called (after|without)
  : \d+: [^ :]+: not found$|: command not found$
  Check failed:|\d: F \w+/
  ^F\d\d\d\d \d
  ^fatal: |^error: |^Error: |^ERROR: 
  [Ee]rror (occurred|ocurred|occured):
  : (fatal )?error: 
  (exited with|returned non-zero|failed with) (exit |error )?(code|status):? -?[1-9]
  \bERROR\b.*\b[Ff]ail(ed|ure)
  CANCELLED AT .* DUE TO
  (StartAbort|OP_REQUIRES failed at \S+ :) (Invalid.argument|INVALID_ARGUMENT|Internal|INTERNAL|Unknown|UNKNOWN|Not.found|NOT_FOUND)
  CUDA (runtime )?(error|failure)( at |: | \(?\d)
  \bFATAL(:|\])|Error response from daemon|: command not found$
  ^make(\[\d+\])?: \*\*\* 
  ^panic: |LLVM ERROR:
  \(core dumped\)|^Error (in|using) \S+ \(line \d|^Execution halted|^stack traceback:|^thread '.+' panicked at|^Exception in thread "|^Stack ?[Tt]race(:| returned)
  Assertion .* failed\.$|exited on signal \d|Process finished with exit code -?[1-9]
  Exited with exit code [1-9]|exitcode ?: -?[1-9]|exits with return code = -?[1-9]|completed with exit code [1-9]
  ##\[error\]|MPI_ABORT was invoked|Caught signal \d|\*\*\* SIG[A-Z]+ |Windows fatal exception|Unhandled [Ee]xception
  "(level|levelname|severity)": ?"(error|ERROR|fatal|FATAL|CRITICAL)"|level=(fatal|FATAL)|^FATA\[
  \[(ERROR|FATAL)\]:? .*<gpu>|NVRM: Xid|^FAILED[: ]|^CMake Error|^nvcc fatal|^ptxas fatal|The [Kk]ernel (crashed|appears to have died)

# Weaker signs. They count only in the last lines of a log, and not on a line that is one of the asides.
complaints: |
  \b(ERROR|FATAL|CRITICAL)\b|\[(E|[Ee]rror)\]|\b[Ff]atal(Error)?\b|_ERROR_|_STATUS_[A-Z_]*(FAILED|ERROR)
  \b[Ee]rror( ?[:!] *[^\d\s.-]| (in|at|on|while|when|from|code|response|message|\w+ed|\w+ing)\b| #?-?\d+[:,) ] ?[A-Za-z(])|(CUDA|[Cc]uda|cu[A-Z]+) [Ee]rror
  \b([Ff]ailed|FAILED|[Ff]ailure)\b
  \b([Cc]an ?not|[Cc]an.t|[Cc]ould not|[Cc]ouldn.t|[Uu]nable to) [a-z]
  [Oo]ut of [Mm]emory|[Pp]ermission denied|No such file|[Nn]ot enough|[Ii]nsufficient|\b[Aa]bort(ed|ing)\b|\bTerminated$
  \b[Nn]o (\w+ )?<gpu>.*(found|detected|available)|<gpu>.*( not (supported|found|detected)|too old)
  \b([Ii]nvalid|[Uu]nsupported|[Ii]ncompatible) (\w+ )?<gpu>|[Oo]nly .*<gpu>.* (is|are) supported
# Weaker still: such a line counts only if a hint names its cause.
doubts: |
  (?i:\b(no|not|only|too|invalid|incompatible|unsupported|undefined|missing|mismatch|requires?|required)\b|n't)
asides: |
  (?i:warn|\binfo\b|\bdebug\b|\bnote\b|\bhint\b|retry|fall(ing|s)? ?back|skip|ignor|instead|disabl|will (not )?(be|use|run)|using\b|\bif\b)
  (^|[ :\[])[IW](\d{3,4} | \S+:\d+\]|[ :\]])
  \b0 (tests? )?fail|[Ff]ail\w*["']?[:= ]+(0|[Ff]alse)\b
  (ERROR|CRITICAL)\b.*\b(?i:score|acc|accuracy|loss|auc|mAP|F1|[FT]PR|precision|recall)\b[^:=]*[:=] *\d+\.\d+%?$

# Exceptions that only report another process's failure.
echoes: |
  ChildFailedError|ProcessRaisedException|ProcessExitedException|SignalException|CalledProcessError
  Connection (reset|closed) by peer|BrokenPipeError|EOFError|Dist(Backend|Network|Store)Error
  DataLoader worker .* exited unexpectedly

# A training step that finished.
progress: |-
  (?i)loss['"]?[:= ]+\d|\ds/step|ms/step|global_step/sec
