import re
from html.parser import HTMLParser

import pytest
from made_up_results import AWKWARD, METHODS, tables

from pamacro.config.resolve import resolve
from pamacro.pipeline.steps import report
from pamacro.report.figures import catalogue, style
from pamacro.report.figures.source import Source, p_text
from pamacro.report.findings import findings
from pamacro.results import read_table, write_table

TABLES = tables()
DRAWN = ("fig9_performance", "fig6_phewas", "interactions")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "vbm"
    folder.mkdir()
    files = []
    for name, table in (TABLES | {"phewas": TABLES["phewas"][:0], "weights": TABLES["weights"][:9]}).items():
        write_table(table, file := folder / f"{name}.tsv")
        files += [file] * (not name.startswith("ablation"))  # on disk from an earlier run, but not configured
    (folder / "plasma.csv").touch()
    table = {"path": str(folder / "plasma.csv"), "where": {"RID": ["subject_0042"]}}
    references = {"gwas_catalog": "/home/alice/study/traits.tsv"}
    references["urls"] = {"gtex": "https://user:secret@example.org/gtex.gct?token=secret"}
    data = {"imaging": {"vbm": table}, "clinical": table}
    config = resolve(
        {"data": data, "diagnosis": "DX", "methods": METHODS, "references": references}, [folder]
    )
    with pytest.MonkeyPatch.context() as patch:
        every = catalogue.catalogue
        patch.setattr(catalogue, "catalogue", lambda *given: {name: every(*given)[name] for name in DRAWN})
        patch.setitem(style.RC, "savefig.dpi", 50)
        report.draw(files, {}, False, False, folder / "figures")
    return folder, Page(report.write(files, [folder / "figures"], config)["page"])


def test_figures_are_saved_in_both_formats_or_explained(built):
    folder, page = built
    expected = {f"{name}.{end}" for name in ("fig9_performance", "interactions") for end in ("pdf", "png")}
    assert {file.name for file in (folder / "figures").iterdir()} == expected | {"captions.tsv"}
    assert read_table(folder / "figures/captions.tsv")["status"].tolist() == ["drawn", "skipped", "drawn"]
    assert "Fig. 6. PheWAS. Failed: Cannot read traits.tsv." in page.text


def test_the_page_is_offline_and_names_stay_text(built):
    page = built[1]
    assert all(link.startswith(("#", "data:image/")) for link in page.links)
    assert sum(link.startswith("data:") for link in page.links) == 2
    assert not page.tags & {"script", "link", "iframe"}
    assert all(name in page.text for name in AWKWARD)


def test_the_page_holds_no_ids_folders_or_credentials(built):
    folder, page = built
    assert "plasma.csv" in page.text and "example.org/gtex.gct" in page.text
    assert not re.search(f"subject_0042|alice|secret|{re.escape(str(folder))}", page.text)


def test_only_configured_results_appear_and_concerns_are_raised(built):
    text = built[1].text
    assert "ablation.tsv" not in text and "Simulated data" not in text
    assert "6 of 12 fits did not converge" in text and "no evidence of absence" in text


def on_scores(comparison):
    return " ".join(map(" ".join, dict(findings(Source(TABLES | {"comparison": comparison})))["Scores"]))


def test_the_verdict_follows_the_corrected_test_where_the_two_disagree():
    rows = TABLES["comparison"].assign(p_paired=0.0001, p_corrected=0.2, better="undecided")
    sentence = on_scores(rows)
    assert "cannot be told apart" in sentence and "does better" not in sentence
    assert p_text(0.2) in sentence and p_text(0.0001) not in sentence


def test_a_loss_is_reported_as_a_loss():
    rows = TABLES["comparison"].assign(p_corrected=0.01, better=TABLES["comparison"]["baseline"])
    assert "does worse than the best other method" in on_scores(rows)
