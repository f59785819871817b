import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

from pamacro.errors import InputError
from pamacro.followup.phewas import Phewas
from pamacro.followup.selection import Feature
from pamacro.followup.status import Statuses
from pamacro.io.references import catalog_api, web
from pamacro.results import read_table

# No real variant has the number zero, or a leading zero.
SNP, OTHER = "rs0", "rs01"
EMPTY = {"page": {"totalElements": 0, "totalPages": 0}}
HANG_UP = (None, "", {})


def page(trait, total=2):
    record = {
        "reported_trait": [trait],
        "efo_traits": [{"efo_trait": "made up b"}, {"efo_trait": "made up a"}],
        "p_value": 0.0,
        "pvalue_mantissa": 2,
        "pvalue_exponent": -400,
        "snp_effect_allele": [f"{SNP}-T"],
        "beta": "-",
        "or_value": "1.2",
    }
    return ok({"_embedded": {"associations": [record]}, "page": {"totalElements": total, "totalPages": 2}})


def ok(body):
    return 200, json.dumps(body), {}


@pytest.fixture
def server(monkeypatch):
    """Gives its `replies` in turn, repeating the last, and keeps the `queries`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            service.queries.append(dict(parse_qsl(urlsplit(self.path).query)))
            status, body, headers = service.replies.pop(0) if service.replies[1:] else service.replies[0]
            if status:
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(web, "RETRY", web.RETRY.new(backoff_factor=0))
    monkeypatch.setattr(catalog_api, "PAUSE", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as service:
        service.url, service.queries = f"http://127.0.0.1:{service.server_port}/v2", []
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        yield service
        service.shutdown()


def look_up(server, cache, *names):
    lookup = Phewas([Feature("snp", name, 0) for name in names], statuses := Statuses())
    lookup.catalog_api(catalog_api.CatalogApi(server.url, cache).associations)
    return lookup.table(), list(statuses.table().status)


def test_pages_are_joined_and_cached_with_their_date(server, tmp_path):
    server.replies = [page("Made up 1"), page("Made up 2"), ok(EMPTY)]
    table, statuses = look_up(server, tmp_path, SNP, OTHER, "../x&size=1")
    assert statuses == ["not applicable", "done", "no association"]
    assert [(query["rs_id"], query["page"]) for query in server.queries] == [
        (SNP, "0"),
        (SNP, "1"),
        (OTHER, "0"),
    ]
    assert list(table.trait) == ["Made up 1", "Made up 2"]
    row = table.iloc[0]
    assert (row.category, row.effect_allele, row.effect) == ("made up a; made up b", "T", "1.2")
    assert row.minus_log10_p == pytest.approx(399.699, abs=1e-3)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", row.retrieved)
    assert look_up(server, tmp_path, SNP, OTHER)[0].equals(table)
    assert len(server.queries) == 3


def test_a_busy_service_is_asked_again_when_it_says(server, tmp_path):
    server.replies = [(503, "", {}), (429, "", {"Retry-After": 1}), ok(EMPTY)]
    started = time.monotonic()
    assert look_up(server, tmp_path, SNP)[1] == ["no association"]
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize(
    "replies",
    [
        [(404, "", {})],
        [(500, "", {})],
        [(200, "<html>Maintenance</html>", {})],
        [ok({})],
        [ok([])],
        [page("Made up"), (500, "", {})],
        [page("Made up", total=3)],
        [ok({"_embedded": {"associations": [{}]}, "page": {"totalElements": 1, "totalPages": 1}})],
        [HANG_UP],
    ],
)
def test_a_failure_is_neither_a_result_nor_cached(server, tmp_path, replies):
    server.replies = replies
    table, statuses = look_up(server, tmp_path, SNP)
    assert (len(table), statuses, list(tmp_path.iterdir())) == (0, ["failed"], [])
    server.replies = [page("Made up 1"), page("Made up 2")]
    assert look_up(server, tmp_path, SNP)[1] == ["done"]


def test_an_unreachable_service_is_not_retried_for_each_snp(server, tmp_path):
    server.replies = [HANG_UP]
    assert look_up(server, tmp_path, SNP, OTHER)[1] == ["failed", "failed"]
    assert {query["rs_id"] for query in server.queries} == {SNP}


def test_a_download_is_whole_or_an_error(server, tmp_path):
    server.replies = [(502, "", {}), (200, "1 10 20 G1\n", {})]
    web.download("genes", server.url, tmp_path / "genes")
    assert (tmp_path / "genes").read_text() == "1 10 20 G1\n"
    for reply in [(404, "", {}), (200, "1 10", {"Content-Length": 99})]:
        server.replies = [reply]
        with pytest.raises(InputError, match=r"references\.urls\.genes: the download failed"):
            web.download("genes", server.url, tmp_path / "genes")


def test_the_workflow_downloads_once_and_repeats_a_failed_lookup(server, tmp_path, run_workflow):
    rng, ids = np.random.default_rng(0), [f"s{number}" for number in range(60)]
    snp = {"iid": ids, "sid": [SNP], "chromosome": ["1"], "bp_position": [15]}
    to_bed(tmp_path / "cohort.bed", rng.binomial(2, 0.4, (60, 1)).astype(float), snp)
    for name in ("region", "score"):
        pd.DataFrame({"id": ids, name: rng.normal(size=60)}).to_csv(tmp_path / f"{name}.csv", index=False)
    (results := tmp_path / "results" / "mri").mkdir(parents=True)
    (results / "biomarkers.tsv").write_text("view\tfeature\tindex\trank\tlead\tevidence\n")
    (results / "snp_protein_pairs.tsv").write_text("rank\tsnp\tprotein\tevidence\n")
    config = {
        "data": {"genotypes": "cohort", "imaging": {"mri": "region.csv"}, "clinical": "score.csv"},
        "scores": ["score"],
        "followup": {"snps": [SNP]},
        "references": {"build": "made up", "urls": {"genes": server.url}, "gwas_catalog_api": server.url},
    }
    rules = ("--allowed-rules", "prepare", "download_reference", "associations", "lookups")

    def run():
        done = run_workflow(tmp_path, config, "results/mri/followup_status.tsv", *rules, cores=1)
        status = read_table(results / "followup_status.tsv").query("source == 'gwas_catalog_api'")
        return status.status.item(), "Nothing to be done" in done.stdout + done.stderr

    server.replies = [(200, "1 10 20 G1\n", {}), (404, "", {}), ok(EMPTY)]
    assert [run(), run(), run()] == [("failed", False), ("no association", False), ("no association", True)]
    assert len(server.queries) == 3
    assert list(read_table(results / "genes.tsv").gene) == ["G1"]
