"""`pamacro init`: writes a commented config to start from."""

import shlex
import shutil
from pathlib import Path

from pamacro.errors import InputError, nearest

PRESETS = Path(__file__).parents[2] / "config" / "presets"


def main(directory: Path, preset: str | None) -> None:
    """Copies the preset's files, or none of them if one would be overwritten."""
    names = sorted(folder.name for folder in PRESETS.iterdir())
    if (name := preset or "basic") not in names:
        raise InputError(f"there is no preset {name!r}.{nearest(name, names)}")
    targets = {file: directory / file.name for file in sorted((PRESETS / name).iterdir())}
    for target in targets.values():
        if target.exists() or target.is_symlink():
            raise InputError(f"{target} exists already. Move it away, or choose another folder.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for file, target in targets.items():
            shutil.copyfile(file, target)
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error}") from None
    configfile, folder = shlex.quote(str(directory / "config.yaml")), shlex.quote(str(directory))
    print(f"Wrote {', '.join(map(str, targets.values()))}. Name your files in the config, then:")
    print(f"  pamacro check --configfile {configfile}")
    print(f"  pamacro run --configfile {configfile} --directory {folder} --cores 4")
