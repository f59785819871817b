"""Fig. 5a: the leading imaging features, ranked, and on a brain if they name an atlas's regions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import SubFigure

from pamacro.features import Array
from pamacro.io.atlases import read_volume
from pamacro.report.figures import style
from pamacro.report.figures.atlas import Atlas, best_atlas, surface, telling_slices
from pamacro.report.figures.source import Source, signed

SHOWN = 15
ZOOM = 3  # pixels per voxel, so that the borders between regions are thin


def regions(source: Source) -> style.Drawn:
    rows = source.findings("imaging", SHOWN)
    atlas = best_atlas(source.rows("biomarkers", view="imaging")["feature"])
    passing = source.rows("biomarkers", view="imaging", evidence="passes").sort_values("rank")
    painted = passing if len(passing) else rows
    painted = painted.assign(number=painted["feature"].map(atlas.number))
    placed = painted[painted["number"] > 0]
    height = 1.0 + 0.15 * len(rows)
    caption = (
        f"The {len(rows)} imaging features most clearly associated with the clinical outcomes. A positive z "
        "means larger with more disease. Sparse weights pick a few of many correlated features. "
    )
    if placed.empty:
        figure = style.page(height)
        bottom = figure.add_subfigure(figure.add_gridspec()[0])
        caption += "None is named as a region of AAL-116 or Desikan–Killiany, so no brain is drawn."
    else:
        figure = style.page(height + 3.2)
        grid = figure.add_gridspec(2, height_ratios=[3.2, height - 0.3])
        top, bottom = (figure.add_subfigure(part) for part in (grid[0], grid[1]))
        _brain(top, atlas, placed)
        which = (
            f"All {len(passing)} that pass the false discovery rate" if len(passing) else "None passes; all"
        )
        caption += f"{which} are coloured on the {atlas.name} atlas, with the left hemisphere on the left."
        if len(placed) < len(painted):
            absent = list(painted.loc[painted["number"] == 0, "feature"])
            caption += f" Not in the atlas: {', '.join(absent[:SHOWN])}{' and more' * (len(absent) > SHOWN)}."
    return figure, caption + style.ranking(bottom, rows, rows["feature"], ("z", "z against the outcomes"))


def _brain(figure: SubFigure, atlas: Atlas, rows: pd.DataFrame) -> None:
    volume, origin = read_volume(*atlas.file)
    rows = rows.drop_duplicates("number")  # of several measures of a region, the best-ranked
    reach = max(rows["z"].abs().max(), 1)
    scale = ScalarMappable(Normalize(-reach, reach), style.DIVERGING)
    colours = np.full((256, 3), 0.88)
    colours[rows["number"]] = scale.to_rgba(rows["z"].fillna(0).to_numpy())[:, :3]
    axes = figure.subplots(2, 4, height_ratios=[1, 1.25])
    middle = round(-origin[0])
    left, right = volume[: middle - 1], volume[middle + 2 :]
    views = {
        "Left, lateral": surface(left, from_left=True),
        "Left, medial": surface(left, from_left=False),
        "Right, medial": surface(right, from_left=True),
        "Right, lateral": surface(right, from_left=False),
    }
    for level in telling_slices(volume, list(rows["number"]), 4):
        views[f"z = {signed(level + origin[2], 0)} mm"] = volume[:, :, level].T, np.ones(volume.shape[1::-1])
    for ax, (title, (numbers, light)) in zip(axes.flat, views.items(), strict=True):
        _paint(ax, numbers, colours[numbers] * light[..., None])
        ax.set_title(title, loc="center", size=7, pad=1)
    figure.colorbar(scale, ax=axes, shrink=0.6, aspect=22, pad=0.02, label="z against the outcomes")


def _paint(ax: Axes, numbers: Array, colours: Array) -> None:
    numbers, colours = (image.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1) for image in (numbers, colours))
    colours[numbers == 0] = 1
    colours[(numbers != np.roll(numbers, 1, axis=0)) | (numbers != np.roll(numbers, 1, axis=1))] *= 0.6
    ax.imshow(colours, origin="lower", interpolation="antialiased")
    ax.set_axis_off()
