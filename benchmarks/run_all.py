"""Runs every benchmark in turn, or those named: python benchmarks/run_all.py [peers scale study ...]"""

import os
import subprocess
import sys
from pathlib import Path

from harness import ONE_THREAD

BENCHMARKS = (
    "peers",
    "scale",
    "study",
    "reading",
    "recovery",
    "prediction",
    "intervals",
    "biomarkers",
    "mixed_model",
    "followup",
)

if __name__ == "__main__":
    # These two would pin OpenBLAS to older kernels, for the peers and for pamacro alike.
    environment = {
        key: value
        for key, value in os.environ.items()
        if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}", flush=True)
        subprocess.run(
            [sys.executable, Path(__file__).with_name(f"{name}.py")], env=environment | ONE_THREAD, check=True
        )
