"""Fetching the real networks. Nothing else in the package touches the network."""

import shutil
import tempfile
import urllib.request
import zipfile
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from graphveil.datasets.networks import BITCOIN_FEATURES, CITATIONS, DATASETS

# The archives that PyG's AttributedGraphDataset and EllipticBitcoinDataset use.
_DRIVE = "https://drive.usercontent.google.com/download?confirm=t&id="
ARCHIVES = {
    "wiki": [_DRIVE + "1EPhlbziZTQv19OsTrKrAJwsElbVPEbiV"],
    "facebook": [_DRIVE + "12aJWAGCM4IvdGI2fiydDNyWzViEOLZH8"],
    "bitcoin": [
        f"https://data.pyg.org/datasets/elliptic/elliptic_txs_{part}.csv.zip"
        for part in ("classes", "edgelist", "features")
    ],
}
# Planetoid's files are served one by one.
PLANETOID = "https://raw.githubusercontent.com/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/"


def download(name: str, root: Path) -> bool:
    """Put one network under ``root``, unless it is there already. Returns whether it was fetched.

    Its files move into place only after they have been read and have given the expected counts.
    """
    dataset = (DATASETS | CITATIONS)[name]
    folder = root / dataset.folder
    if dataset.is_in(folder):
        dataset.read(folder)
        return False
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
        staged = Path(scratch) / name
        staged.mkdir()
        for url in ARCHIVES.get(name) or [PLANETOID + file for file in dataset.files]:
            try:
                if name in CITATIONS:
                    _fetch(url, staged / url.removeprefix(PLANETOID), name)
                else:
                    archive = _fetch(url, Path(scratch) / "archive.zip", name)
                    _extract(archive, (*dataset.files, BITCOIN_FEATURES), staged)
            except (OSError, HTTPException, zipfile.BadZipFile) as error:
                raise OSError(f"could not get {name} from {url}: {error}") from error
        if not dataset.is_in(staged):
            raise OSError(f"could not get {name} from {', '.join(ARCHIVES[name])}: it lacks one of {dataset.files}")
        dataset.read(staged)
        staged.replace(folder)
    return True


def _fetch(url: str, path: Path, name: str) -> Path:
    with (
        urllib.request.urlopen(url, timeout=60) as response,
        tqdm.wrapattr(response, "read", total=response.length, desc=name, leave=False) as source,
        path.open("wb") as file,
    ):
        shutil.copyfileobj(source, file)
    return path


def _extract(archive: Path, wanted: Sequence[str], folder: Path) -> None:
    with zipfile.ZipFile(archive) as files:
        for member in files.namelist():
            if (name := PurePosixPath(member).name) in wanted:
                with files.open(member) as source, (folder / name).open("wb") as file:
                    shutil.copyfileobj(source, file)
