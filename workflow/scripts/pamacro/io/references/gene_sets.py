"""Gene sets in GMT format."""

from pathlib import Path

from pamacro.errors import InputError
from pamacro.io.references.text import lines

GeneSets = dict[tuple[str, str], set[str]]  # by name and description


def read_gene_sets(path: Path) -> GeneSets:
    """Symbols are put in upper case, as Enrichr has them, and lose a weight such as `,1.0`."""
    sets: GeneSets = {}
    for number, line in lines(path):
        if line.count("\t") < 1:
            raise InputError(
                f"{path}, line {number}: expected a name, a description and genes separated by tabs (GMT), "
                f"but found {line[:80]!r}"
            )
        name, description, *members = (field.strip().strip('"') for field in line.split("\t"))
        sets.setdefault((name, description), set()).update(m.partition(",")[0].upper() for m in members if m)
    if not any(sets.values()):
        raise InputError(f"{path} holds no gene set; expected rows of a name, a description and genes (GMT)")
    return sets
