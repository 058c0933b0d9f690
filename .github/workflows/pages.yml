# Builds the site and the PDF, and puts them on the branch gh-pages, from which GitHub Pages and Colab read.
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
        run: |
          make data || echo "::warning::Some real networks could not be downloaded, so the build does without them."
          make pdf
          cp _build/graphveil.pdf _build/html
      - name: Publish
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          pipx run ghp-import --no-history --force --push --message "Publish $GITHUB_SHA" _build/html
