"""Downloads, and the HTTP session that they share with API lookups."""

from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from pamacro.errors import InputError

TIMEOUT = (10, 60)  # seconds to connect, and of silence
RETRY = Retry(total=4, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))  # honours Retry-After


def session() -> requests.Session:
    client = requests.Session()
    for scheme in ("http://", "https://"):
        client.mount(scheme, HTTPAdapter(max_retries=RETRY))
    return client


def download(name: str, url: str, file: Path) -> None:
    advice = f"Correct the address, or download the file yourself and give its path as references.{name}"
    try:
        with (
            session() as client,
            client.get(url, stream=True, timeout=TIMEOUT) as reply,
            file.open("wb") as out,
        ):
            reply.raise_for_status()
            out.writelines(reply.iter_content(1 << 20))
    except requests.RequestException as error:
        raise InputError(f"references.urls.{name}: the download failed ({error}). {advice}") from None
