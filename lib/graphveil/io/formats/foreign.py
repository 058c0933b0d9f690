"""Files that would be misread as an edge list, and what to do with each."""

import re

_EXPORT = "which is not read; export it as GraphML or as an edge list"
_BY_SUFFIX = {
    ".pkl .pickle .gpickle .pt .pth .joblib": "a pickle can run code, so it is never opened",
    ".xls .xlsb .xlsm .ods .numbers": "of spreadsheets, only .xlsx is read; save it so, or as CSV",
    ".tar .tgz .7z .rar .zst .zip .gz .bz2 .xz": "unpack it first; one file may come as .gz, .bz2, .xz or .zip",
    ".sif": f"it is a Cytoscape SIF file, {_EXPORT}",
    ".cys .cx .cx2 .cyjs .xgmml": f"it is a Cytoscape file, {_EXPORT}",
    ".gephi": f"it is a Gephi project, {_EXPORT}",
    ".rds .rda .rdata": f"it is an R data file, {_EXPORT}",
    ".feather .arrow .h5 .hdf5 .db .sqlite .dta .sav": "this kind of table is not read; save it as Parquet or CSV",
    ".tgf": f"it is a Trivial Graph Format file, {_EXPORT}",
    ".lgl": f"it is an LGL file, {_EXPORT}",
    ".metis .graph": f"by its suffix it is a METIS file, {_EXPORT}",
    ".adjlist": f"it is an adjacency list, {_EXPORT}",
    ".g6 .s6": f"it is a graph6 or sparse6 file, {_EXPORT}",
}
# How each format begins, after any comments.
_BY_START = {
    r"<(!doctype html|html)": "it is a web page, not a table",
    r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<graphml": "it is GraphML; give it the suffix .graphml",
    r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<gexf": "it is GEXF; give it the suffix .gexf",
    r"<\?xml": "it is XML, not a table",
    r"((creator|version) [^\n]*\s+)*graph\s*\[": "it is GML; give it the suffix .gml",
    r"\*(vertices|network|partition)\b": "it is a Pajek file; give it the suffix .net",
    r'\{\s*"|\[\s*[\[{]': "it is JSON; if it is node-link data, give it the suffix .json",
    r"dl[\s,]+(n|nr|nc|nm|format)\b": f"it is a UCINET DL file, {_EXPORT}",
    r"nodedef>": f"it is a GDF file, {_EXPORT}",
    r"\*(node|tie) (data|properties)": f"it is a NetDraw VNA file, {_EXPORT}",
    r"(strict\s+)?(di)?graph\b[^\n{]*\s*\{(?!['}])": f"it is a Graphviz DOT file, {_EXPORT}",
    r"(c\b[^\n]*\n)*p \w+ \d+ \d+": f"it is a DIMACS file, {_EXPORT}",
    r"(\d+( [^\n]*)?\n++)++#\s*\n\d": f"it is a Trivial Graph Format file, {_EXPORT}",
    r"\S+ \d+\n+\S+ \{": f"it is a multi-line adjacency list, {_EXPORT}",
    r"\d+: \d[^\n]*\n\d+:": f"it is an adjacency list, {_EXPORT}",
    r"([^\s\d]\S* [\d.]+\n)++# \S+\n": f"it is an LGL file, {_EXPORT}",
    r"\[?\([^\n,]+,[^\n]+\),?\s*\(": f"it is a list of Python tuples, {_EXPORT}",
    r"leda\.graph": f"it is a LEDA file, {_EXPORT}",
    r"\(tlp\b": f"it is a Tulip file, {_EXPORT}",
}
_COMMENTS = re.compile(r"(\s|(#|%|//)[^\n]*\n|/\*.*?\*/)*+", re.S)
_START = 20_000  # Characters.


def refuse_suffix(suffix: str) -> None:
    for suffixes, reason in _BY_SUFFIX.items():
        if suffix in suffixes.split():
            raise ValueError(reason)


def refuse_text(text: str) -> None:
    if "\0" in text:
        raise ValueError("it is not text")
    start = text[:_START].replace("\r\n", "\n").replace("\r", "\n")
    if start.lower().startswith("%%matrixmarket"):
        raise ValueError("it is a Matrix Market file; give it the suffix .mtx")
    start = _COMMENTS.sub("", start, count=1)
    for pattern, reason in _BY_START.items():
        if re.match(pattern, start, re.I | re.S):
            raise ValueError(reason)
