from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from made_up_results import AWKWARD, tables
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from pamacro.io.atlases import aal_regions, desikan_regions, read_volume
from pamacro.report.figures import style
from pamacro.report.figures.atlas import atlases, best_atlas, surface
from pamacro.report.figures.catalogue import catalogue
from pamacro.report.figures.source import Skipped, Source

TABLES = tables()
FIGURES = catalogue(Source(TABLES))


def drawn_texts(figure):
    """Every piece of text that a rendering puts on the page, with its box."""
    renderer, seen = FigureCanvasAgg(figure).get_renderer(), []
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    renderer.draw_text = lambda *_, mtext=None, **__: seen.append(mtext)
    figure.draw(renderer)
    texts = {*seen, *(text for text in figure.findobj(Text) if "\n" in text.get_text())} - {None}
    return {text: Text.get_window_extent(text, renderer).padded(-0.5) for text in texts}


def faults(figure):
    boxes, page = drawn_texts(figure), figure.bbox
    clipped = [
        text for text, box in boxes.items() if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    return clipped + [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]


@pytest.fixture(autouse=True)
def _house_style():
    with style.house():
        yield


@pytest.mark.parametrize("name", FIGURES)
def test_no_text_overlaps_or_leaves_the_page(name):
    figure, _ = FIGURES[name][1](Source(TABLES))
    assert faults(figure) == []


def test_any_omics_view_gets_the_figures_of_the_proteins():
    columns = ("view", "mediator_view", "target_view", "outcome_view")
    source = Source(
        {name: table.replace(dict.fromkeys(columns, "protein"), "csf") for name, table in TABLES.items()}
    )
    figures = catalogue(source)
    assert (
        "fig4_protein_weights" not in figures and "csf features" in figures["fig4_csf_weights"][1](source)[1]
    )
    assert (
        figures["fig8_mediation_csf"][1](source)[1] == FIGURES["fig8_mediation_protein"][1](Source(TABLES))[1]
    )
    assert "csf" in [ax.get_title("left") for ax in figures["fig5b_correlations"][1](source)[0].axes]


def test_the_check_for_faults_finds_them():
    figure = style.page(1)
    for x in (0.5, 0.51, 0.99):
        figure.text(x, 0.5, "a label")
    assert len(faults(figure)) == 2


def test_awkward_names_are_drawn_as_they_are():
    figure, _ = FIGURES["expression_ages"][1](Source(TABLES))
    assert set(AWKWARD[1:4]) <= {text.get_text() for text in drawn_texts(figure)}


def test_the_performance_figure_draws_the_tables_means():
    figure, _ = FIGURES["fig2_performance"][1](Source(TABLES))
    means = TABLES["summary"].query("metric == 'auc'").set_index("method")["mean"]
    points = [bar.lines[0].get_xdata()[0] for bar in figure.axes[-1].containers]
    assert points[:2] == pytest.approx(means[["pamacro_plus", "pamacro"]].tolist())


@pytest.mark.parametrize(
    ("name", "table", "reason"),
    [
        ("fig3_snp_weights", "chromosomes", "no genotypes"),
        ("fig4_protein_weights", "biomarkers", "no proteins"),
        ("fig6_phewas", "phewas", "Failed: Cannot read"),
        ("fig7_regions_and_score", "region_scores", "no scores"),
    ],
)
def test_a_figure_that_cannot_apply_says_why(name, table, reason):
    with pytest.raises(Skipped, match=reason):
        FIGURES[name][1](Source(TABLES | {table: TABLES[table][:0]}))


def test_features_of_no_atlas_get_a_ranked_plot():
    rows = TABLES["biomarkers"]
    figure, caption = FIGURES["fig5a_regions"][1](Source({"biomarkers": rows[rows.feature.isin(AWKWARD)]}))
    assert "no brain is drawn" in caption and not any(ax.images for ax in figure.axes)


def test_the_brain_shows_every_passing_region_and_no_other():
    rows = (
        TABLES["biomarkers"]
        .query("view == 'imaging'")[:1]
        .merge(pd.Series(aal_regions(), name="name"), "cross")
    )
    rows = rows.assign(feature=rows["name"], rank=rows.index + 1, z=5.0)

    def painted(passing):
        table = rows.assign(evidence=np.where(rows.index < passing, "passes", "exploratory"))
        figure, caption = FIGURES["fig5a_regions"][1](Source({"biomarkers": table}))
        assert f"All {passing} that pass" in caption
        return sum(
            (np.ptp(image.get_array(), axis=2) > 0.05).sum() for ax in figure.axes[:4] for image in ax.images
        )

    assert 0 < painted(2) < painted(15) < painted(100)


def test_every_region_of_both_atlases_is_found_by_its_usual_name():
    cortex = [f"{side}_{name}_thickness" for side in ("lh", "rh") for name in desikan_regions()]
    deep = ["Left-Hippocampus", "Right-Thalamus-Proper", "Left-Thalamus", "Left-Accumbens-area", "Brain-Stem"]
    for names, title in ((aal_regions(), "AAL-116"), (cortex + deep, "Desikan–Killiany")):
        atlas = best_atlas(names)
        assert atlas.name == title and len({atlas.number(name) for name in names} - {0}) == len(names)
        assert atlas.number("TotalGrayVol") == 0


@pytest.mark.parametrize("atlas", atlases(), ids=lambda atlas: atlas.name)
def test_the_left_hippocampus_lies_at_its_mni_coordinates(atlas):
    volume, origin = read_volume(*atlas.file)
    centre = np.argwhere(volume == atlas.number("Left-Hippocampus")).mean(axis=0) + origin
    assert centre == pytest.approx([-25, -21, -12], abs=5)
    seen, _ = surface(volume[: round(-origin[0])], from_left=True)
    across = {
        name: np.nonzero(seen == atlas.number(name))[1].mean() for name in ("lh_precentral", "lh_postcentral")
    }
    assert across["lh_precentral"] < across["lh_postcentral"]  # seen from the left, the front is on the left
