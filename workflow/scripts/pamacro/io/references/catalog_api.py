"""The GWAS Catalog's REST API, version 2. Only whole, well-formed replies are cached."""

import hashlib
import json
import math
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import requests

from pamacro.followup.phewas import Association, LookupFailed
from pamacro.io.references.phewas import allele_and_context, distinct
from pamacro.io.references.web import TIMEOUT, session

PAGE_SIZE = 200
PAUSE = 0.2  # seconds before each request: the service allows 15 a second, and entries run side by side


class CatalogApi:
    def __init__(self, url: str, cache: Path) -> None:
        self.url = url.rstrip("/")
        self.cache = cache / hashlib.sha256(self.url.encode()).hexdigest()[:12]
        self.unreachable = ""

    def associations(self, rsid: str) -> tuple[list[Association], str]:
        """Those of `rs<number>`, and the date on which they were fetched."""
        file = self.cache / f"{rsid}.json"
        cached = file.exists()
        try:
            reply = json.loads(file.read_bytes()) if cached else self._fetch(rsid)
            found = distinct(each for record in reply["associations"] for each in _parse(rsid, record))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            source = f"{file}, which may be deleted," if cached else "The reply"
            raise LookupFailed(f"{source} is not in the API's layout ({error!r}).") from None
        if not cached:
            self.cache.mkdir(parents=True, exist_ok=True)
            draft = self.cache / f".{uuid.uuid4().hex}"
            draft.write_text(json.dumps(reply))
            draft.replace(file)
        return found, reply["retrieved"]

    def _fetch(self, rsid: str) -> dict[str, Any]:
        first = self._page(rsid, 0)
        pages = [first, *(self._page(rsid, page) for page in range(1, first["page"]["totalPages"]))]
        records = [record for page in pages for record in page.get("_embedded", {}).get("associations", [])]
        if len(records) != (expected := first["page"]["totalElements"]):
            raise LookupFailed(f"The service announced {expected} associations and sent {len(records)}.")
        return {"url": self.url, "retrieved": datetime.now(UTC).date().isoformat(), "associations": records}

    def _page(self, rsid: str, page: int) -> Any:
        if self.unreachable:  # do not sit through the retries again for each SNP
            raise LookupFailed(self.unreachable)
        time.sleep(PAUSE)
        query: dict[str, Any] = {"rs_id": rsid, "page": page, "size": PAGE_SIZE}
        try:
            with session() as client:
                reply = client.get(f"{self.url}/associations", params=query, timeout=TIMEOUT)
            reply.raise_for_status()
        except requests.ConnectionError as error:
            self.unreachable = f"The service could not be reached ({error})."
            raise LookupFailed(self.unreachable) from None
        except requests.RequestException as error:
            raise LookupFailed(f"The request failed ({error}).") from None
        return reply.json()


def _parse(rsid: str, record: dict[str, Any]) -> list[Association]:
    """One for each mapped trait, as in the download."""
    alleles = "; ".join(record.get("snp_effect_allele") or [])
    allele, context = allele_and_context(rsid, alleles, record.get("pvalue_description") or "")
    effect = [str(record[key]) for key in ("or_value", "beta", "range") if record.get(key) not in (None, "-")]
    mantissa = record.get("pvalue_mantissa")
    return [
        Association(
            trait="; ".join(record["reported_trait"]),
            minus_log10_p=-math.log10(mantissa) - record["pvalue_exponent"] if mantissa else None,
            category=mapped.get("efo_trait", ""),
            context=context,
            effect_allele=allele,
            effect=" ".join(effect),
            study=record.get("accession_id") or "",
            pubmed_id=str(record.get("pubmed_id") or ""),
        )
        for mapped in record.get("efo_traits") or [{}]
    ]
