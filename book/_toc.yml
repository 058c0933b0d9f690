# Jupyter Book insists on a file here. The table of contents is ../_toc.yml.
format: jb-book
root: intro
