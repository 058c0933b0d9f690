"""Fetching the real networks. Nothing else in the package touches the network."""

import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pooch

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
RETRIES = 2


def download(name: str, root: Path) -> bool:
    """Put one network under ``root``, unless it is there already. Returns whether it was fetched.

    Its files move into place only after they have been read and have given the expected counts. Those that arrived
    before a connection failed wait for the next attempt, and any that cannot be read are thrown away.
    """
    dataset = (DATASETS | CITATIONS)[name]
    folder = root / dataset.folder
    if dataset.is_in(folder):
        dataset.read(folder)
        return False
    staged = folder.with_name(f".download-{name}")
    archives = {f"{index}.zip": url for index, url in enumerate(ARCHIVES.get(name, []))}
    _fetch(name, archives or {file: PLANETOID + file for file in dataset.files}, staged)

    wanted = (BITCOIN_FEATURES, *dataset.files)  # The optional one first, so that a complete folder has it.
    try:
        for archive, url in archives.items():
            _extract(staged / archive, wanted, source=f"{name} from {url}")
        if not dataset.is_in(staged):
            raise OSError(f"could not get {name} from {', '.join(archives.values())}: it lacks one of {dataset.files}")
        dataset.read(staged)
        folder.mkdir(exist_ok=True)
        for file in wanted:
            if (staged / file).exists():
                (staged / file).replace(folder / file)
    finally:
        shutil.rmtree(staged)
    return True


def _fetch(name: str, urls: dict[str, str], folder: Path) -> None:
    """Get each file that the folder lacks."""
    files = pooch.create(folder, base_url="", registry=dict.fromkeys(urls), urls=urls, retry_if_failed=RETRIES)
    for file, url in urls.items():
        try:
            files.fetch(file, downloader=pooch.HTTPDownloader(progressbar=True, timeout=60))
        except OSError as error:
            raise OSError(f"could not get {name} from {url}: {error}") from error


def _extract(archive: Path, wanted: Sequence[str], source: str) -> None:
    """Put the wanted files beside the archive, whatever folders it has them in."""
    try:
        with zipfile.ZipFile(archive) as files:
            for member in files.namelist():
                if (name := PurePosixPath(member).name) in wanted:
                    with files.open(member) as content, archive.with_name(name).open("wb") as file:
                        shutil.copyfileobj(content, file)
    except zipfile.BadZipFile as error:
        raise OSError(f"could not get {source}: {error}") from error
