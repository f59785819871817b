"""Downloads one reference file."""

from pathlib import Path

import requests

from pamacro.errors import InputError
from pamacro.followup.web import TIMEOUT, session


def run(name: str, url: str, file: Path) -> None:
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
