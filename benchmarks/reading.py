"""Time and peak memory of the `prepare` job on generated files: python benchmarks/reading.py"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measured, print_header, print_row

from pamacro.config.resolve import resolve
from pamacro.pipeline.steps import inputs

SIZES = [(244, 10_000, 146), (2000, 500_000, 146), (2000, 500_000, 6756)]  # subjects, SNPs, proteins
CONFIG = {
    "data": {"genotypes": "g", "proteins": "p.csv", "imaging": {"a": "i.csv"}, "clinical": "c.csv"},
    "scores": "c0",
    "genotype_filters": {"min_hwe_p": 1e-6},
}


def write_inputs(folder: Path, subjects: int, snps: int, proteins: int) -> None:
    rng, ids = np.random.default_rng(0), pd.Index([f"s{i}" for i in range(subjects)], name="id")
    for name, width in {"p": proteins, "i": 116, "c": 1}.items():
        table = pd.DataFrame(rng.normal(size=(subjects, width)).round(4), ids).add_prefix(name)
        with (folder / f"{name}.csv").open("w") as file:
            print("id", *table, sep=",", file=file)
            for subject, row in zip(ids, table.to_numpy(), strict=True):
                print(subject, ",".join(map(str, row.tolist())), sep=",", file=file)
    (folder / "g.fam").write_text("".join(f"0 {subject} 0 0 0 -9\n" for subject in ids))
    (folder / "g.bim").write_text(
        "".join(f"{j * 22 // snps + 1} snp{j} 0 {j + 1} A G\n" for j in range(snps))
    )
    frequency = rng.uniform(0.02, 0.5, (10_000, 1, 1))
    codes = np.array([3, 2, 0], np.uint8)[rng.binomial(2, frequency, (10_000, subjects // 4, 4))]
    block = (codes << np.array([0, 2, 4, 6], np.uint8)).sum(axis=2, dtype=np.uint8).tobytes()
    with (folder / "g.bed").open("wb") as file:
        file.writelines([b"\x6c\x1b\x01", *[block] * (snps // 10_000)])


def job(folder: Path) -> None:
    inputs.prepare("a", resolve(CONFIG, [folder]), folder / "study")
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    print(f"{time.process_time():.1f} | {int(peak.split()[1]) / 1e6:.2f}")


def main() -> None:
    print_header("Subjects", "SNPs", "Proteins", "CPU seconds", "Peak GB")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), *size)
            cost = measured(sys.executable, __file__, folder)[0]
        print_row(*(f"{count:,}" for count in size), cost.strip())


if __name__ == "__main__":
    if len(sys.argv) > 1:
        job(Path(sys.argv[1]))
    else:
        main()
