title: graphveil
author: the graphveil contributors
copyright: "2027"
only_build_toc_files: true
bibtex_bibfiles: [references.bib]

repository:
  url: "" # The project's address on GitHub. It turns on links to each page's source, and to Colab.
  branch: main
  path_to_book: book

execute:
  execute_notebooks: cache
  timeout: -1
  raise_on_error: true
  show_tb: true
  stderr_output: remove

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions:
    - graphveil.report.extension
    - sphinx.ext.autodoc
    - sphinx.ext.githubpages
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
  recursive_update: true
  config:
    mathjax_path: tex-svg.js
    bibtex_reference_style: author_year
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    nb_merge_streams: true
    nb_render_markdown_format: myst
    html_copy_source: false
    html_context: {default_mode: auto}
    myst_heading_anchors: 3
    autodoc_typehints: none
    napoleon_attr_annotations: false
    autodoc_member_order: bysource
    html_theme_options:
      navbar_persistent: [] # Otherwise the search box is doubled, and the menu button is dead on phones.
      use_download_button: false
