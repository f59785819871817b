import pandas as pd
import pytest
from studies import saved

from pamacro.config.resolve import resolve
from pamacro.data.cohort import Study
from pamacro.errors import InputError
from pamacro.io.store import save, save_study
from pamacro.pipeline.steps import followup
from pamacro.pipeline.steps import references as reference_steps
from pamacro.results import write_table
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

LOOKUPS = ("phewas", "genes", "expression", "enrichment", "status")


@pytest.fixture(scope="module")
def simulated():
    return simulate(Recipe(snps=2000, proteins=30, regions=20, unlabelled=0), seed=1)


@pytest.fixture(scope="module")
def references(simulated, tmp_path_factory):
    folder, snps = tmp_path_factory.mktemp("references"), simulated.study.cohort.variants
    bim = pd.DataFrame(vars(snps)).assign(cm=0)[["chromosome", "id", "cm", "position", "counted", "other"]]
    bim.to_csv(folder / "bim", sep="\t", header=False, index=False)
    write_table(pd.DataFrame(simulated.truth), folder / "truth")
    files = reference_steps.simulate(folder / "bim", folder / "truth", 1)
    for name, content in files.items():
        save(content, folder / name)
    return {name: folder / name for name in files}


def follow_up(folder, cohort, findings, files=None, pairs=(), **settings):
    """Both steps, on findings that all pass but the proteins."""
    config = resolve({"followup": {"mediation": {"top": 1, "resamples": 200}} | settings}, [])
    save_study(Study(cohort), folder / "study")
    ranks = pd.DataFrame(findings, columns=["view", "feature", "index"]).assign(lead=True, evidence="passes")
    ranks.loc[ranks.view == "protein", "evidence"] = "exploratory"
    write_table(ranks.assign(rank=ranks.index + 1), folder / "biomarkers")
    shared = {"study": folder / "study", "biomarkers": folder / "biomarkers", "settings": config["followup"]}
    write_table(pd.DataFrame(pairs, columns=["snp", "protein", "evidence"]), folder / "pairs")
    tables = saved(followup.associations(**shared, pairs=folder / "pairs", only_entry=True, seed=1), folder)
    looked_up = followup.lookups(
        **shared,
        earlier_status=folder / "status",
        files=files or {},
        references=config["references"] | {"build": "simulated"},
        cache=folder / "cache",
        failure_stamp=folder / "stamp",
    )
    return tables | saved(looked_up | {"status": looked_up["followup_status"]}, folder)


def planted(simulated, views=("snp", "protein", "imaging")):
    return [row for view in views for row in simulated.planted(view)]


def test_a_followed_snp_brings_its_protein_to_the_correlations_alone(simulated, tmp_path):
    [snp], [protein] = (simulated.planted(view, "decoy_pqtl") for view in ("snp", "protein"))
    pairs = [(snp["feature"], protein["feature"], "passes")]
    tables = follow_up(tmp_path, simulated.study.cohort, [snp, *planted(simulated)[4:]], pairs=pairs)
    assert tables["correlations"].set_index("target").r[protein["feature"]] > 0.5
    assert protein["feature"] not in set(tables["anova"].feature)


def test_the_planted_findings_lead_to_the_simulated_disease(simulated, references, tmp_path):
    tables = follow_up(tmp_path, simulated.study.cohort, planted(simulated), references)
    assert set(tables["phewas"].groupby("snp").head(1).trait) == {"Simulated disease"}
    assert tables["enrichment"].gene_set[0] == "Simulated disease"
    assert tables["enrichment"].q_value[0] < 0.001
    assert tables["genes"].gene.str.startswith("SIMGENE").all()
    for source in ("gtex", "brainspan"):
        assert set(tables["expression"].query(f"source == '{source}'").gene) == set(tables["genes"].gene)
    paths = tables["mediation"].query("mediator_view == 'imaging' and outcome == 'ADAS'")
    assert paths.indirect_low.item() > 0
    assert tables["anova"].groupby("view").evidence.first()["protein"] == "exploratory"
    assert set(tables["correlations"].query("target_view == 'protein'").evidence) == {"exploratory"}
    assert tables["anova"].after_selection.all()
    assert tables["status"].reason.notna().all()
    assert not (tmp_path / "stamp").exists()


def test_the_background_leaves_out_genes_whose_snps_were_filtered(simulated, references, tmp_path):
    cohort = simulated.study.cohort
    strict = cohort.replace(snp_filters=type(cohort.snp_filters)(min_maf=0.3))
    sizes = [
        follow_up(tmp_path, each, planted(simulated, ["snp"]), references)["enrichment"].background[0]
        for each in (cohort, strict)
    ]
    assert sizes[0] == len(references["genes"].read_text().splitlines())
    assert sizes[1] < 0.8 * sizes[0]


def test_without_references_the_lookups_are_not_configured(simulated, tmp_path):
    tables = follow_up(tmp_path, simulated.study.cohort, planted(simulated))
    assert list(tables["status"].status) == ["done"] * 3 + ["not configured"] * 8
    assert all(tables[name].empty and "evidence" in tables[name] for name in LOOKUPS[:-1])


@pytest.mark.parametrize("outcome", ["scores", "diagnosis"])
def test_with_imaging_and_one_outcome_the_rest_does_not_apply(simulated, references, tmp_path, outcome):
    cohort = simulated.study.cohort.without("snp", "protein", outcome)
    status = follow_up(tmp_path, cohort, planted(simulated, ["imaging"]), references)["status"]
    applies = "anova" if outcome == "scores" else "correlations"
    assert status[status.status != "not applicable"][["analysis", "status"]].values.tolist() == [
        [applies, "done"]
    ]


def test_named_features_and_paths_replace_the_selection(simulated, tmp_path):
    path = {"snp": "sim1_1", "mediator": "protein_01", "outcome": "protein_02"}
    settings = {"snps": ["sim2_5"], "mediation": {"top": 0, "resamples": 100, "paths": [path, path]}}
    tables = follow_up(tmp_path, simulated.study.cohort, planted(simulated), **settings)
    row = tables["anova"].iloc[0]
    assert (row.feature, row.evidence, row.after_selection) == ("sim2_5", "named", False)
    assert tables["mediation"][list(path)].to_dict("records") == [path]
    with pytest.raises(
        InputError, match=r"no protein feature named 'protien_01'\. Did you mean 'protein_01'"
    ):
        follow_up(tmp_path, simulated.study.cohort, [], proteins=["protien_01"])


def test_a_further_omics_view_is_followed_up_as_the_proteins_are(simulated, tmp_path):
    cohort, findings = simulated.study.cohort, planted(simulated)
    findings += [row | {"view": "csf"} for row in planted(simulated, ["protein"])]
    tables = follow_up(
        tmp_path, cohort.replace(views=cohort.views | {"csf": cohort.views["protein"]}), findings
    )
    for table, key, value in [
        ("anova", "view", "f"),
        ("correlations", "target_view", "r"),
        ("mediation", "mediator_view", "a"),
    ]:
        proteins, csf = (
            tables[table].loc[tables[table][key] == view, value].tolist() for view in ("protein", "csf")
        )
        assert csf and csf == proteins
