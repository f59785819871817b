"""The `evaluate` target through Snakemake: any cut into jobs, and the real cohorts."""

import pytest
import real_cohorts

from pamacro.config.resolve import resolve
from pamacro.data.folds import nested_folds
from pamacro.io.study import read_study
from pamacro.methods.nested import Search
from pamacro.methods.pamacro.grid import design
from pamacro.methods.pamacro.tuning import fit_tuned
from pamacro.pipeline.plan import Plan
from pamacro.results import read_table

TINY = {
    "simulation": {
        "subjects": 90,
        "unlabelled": 40,
        "snps": 400,
        "chromosomes": 3,
        "proteins": 25,
        "regions": 20,
    }
    | {"exposures": 3, "imaging": ["vbm"]},
    "methods": ["pamacro"],
    "cv": {"outer": 2, "inner": 2},
    "tuning": {"points": 3},
}


def test_no_table_depends_on_the_jobs_or_on_the_order_of_rows(run_workflow, tmp_path):
    run_workflow(
        tmp_path / "one",
        TINY | {"jobs": {"folds": 1, "grid_chunks": 1, "partitions": 1}},
        "evaluate",
        cores=1,
    )
    simulated = tmp_path / "one/results/simulated"
    for table in simulated.glob("*.tsv"):
        header, *lines = table.read_text().splitlines(keepends=True)
        (tmp_path / table.name).write_text("".join([header, *reversed(lines)]))
    own = {key: value for key, value in TINY.items() if key != "simulation"} | {
        "data": {name: str(tmp_path / f"{name}.tsv") for name in ("proteins", "environment", "clinical")}
        | {"genotypes": str(simulated / "genotypes"), "imaging": {"vbm": str(tmp_path / "vbm.tsv")}},
        "diagnosis": "diagnosis",
        "classes": ["HC", "MCI", "AD"],
        "scores": ["ADAS", "MMSE", "RAVLT"],
        "jobs": {"folds": 1, "grid_chunks": 2, "partitions": "chromosome", "rounds": 2},
    }
    run_workflow(tmp_path / "many", own, "evaluate")
    assert len(list((tmp_path / "many/logs/vbm").glob("scan_2_*"))) == 2 * 3
    for name in ("predictions", "performance", "weights", "tuning"):
        one, many = (read_table(tmp_path / run / f"results/vbm/{name}.tsv") for run in ("one", "many"))
        assert len(one)
        assert one.equals(many[one.columns]), name


def test_the_default_plan_uses_all_three_axes_in_few_jobs():
    plan = Plan.of(resolve({}, []), "vbm")
    assert min(len(plan.packs), len(plan.grid_chunks), plan.partitions) >= 2
    assert len(plan.packs) * len(plan.grid_chunks) * (plan.partitions + 1) * (plan.rounds + 1) <= 80


def test_each_axis_splits_to_its_unit():
    plan = Plan.of(
        resolve({"jobs": {"folds": "each", "grid_chunks": 20, "partitions": "chromosome"}}, []), "vbm"
    )
    assert (len(plan.packs), len(plan.fold_batches), len(plan.grid_chunks), plan.partitions) == (
        30,
        6,
        20,
        22,
    )


@pytest.mark.parametrize(
    "name, protein, is_known",
    [
        ("csf_alzheimer", "Apolipoprotein_E", lambda snp: snp["feature"] == "rs429358"),
        ("do_liver_proteome", "Nnt", lambda snp: snp["feature"] == "chr13_Nnt_locus_B"),
        ("hs_mice", "ALP", lambda snp: snp["chromosome"] == "4" and 136e6 <= snp["position"] <= 139e6),
    ],
)
def test_the_known_pair_leads_the_snp_protein_term(shared, name, protein, is_known):
    config = resolve(real_cohorts.config(name, shared), [shared])
    study = read_study(config, *config["data"]["imaging"])
    fitted = fit_tuned(study, nested_folds(study.cohort, inner=2)["all"], Search(design(4)))
    leads = {
        weights.view: study.cohort.describe(weights.view, weights.features[abs(weights.values).argmax()])
        for weights in fitted.weights
        if weights.term == "pqtl"
    }
    assert fitted.diagnostics["converged"]
    assert leads["protein"]["feature"] == protein
    assert is_known(leads["snp"])
