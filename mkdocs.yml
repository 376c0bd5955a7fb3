site_name: multiclust
site_description: Subspace, alternative, multi-source and consensus clustering
strict: true
use_directory_urls: false # The built pages also open as local files.
watch: [README.md, CHANGELOG.md]

# The home page, the changelog and the pages of the API reference come from this hook.
hooks: [docs/_site/pages.py]
exclude_docs: |
  /_site/*
  !/_site/style.css
extra_css: [_site/style.css]

nav:
  - Home: index.md
  - Guide:
      - Tutorial: tutorial.md
      - Choosing a method: choosing.md
      - Using the estimators: estimators.md
      - Tables: tables.md
      - Models and scoring: model.md
      - Rules and reports: describing.md
      - Measures and data: measures.md
      - Command line: command-line.md
  - Methods:
      - Discover: discover.md
      - Grids: methods/grid.md
      - Boxes: methods/boxes.md
      - Projected and k-means: methods/projected.md
      - Density: methods/density.md
      - Correlation: methods/correlation.md
      - Selection: methods/selection.md
      - Given a clustering: methods/given.md
      - Several at once: methods/several.md
      - Several sources: methods/sources.md
      - Consensus: methods/consensus.md
  - Deployment:
      - Overview: deployment.md
      - PMML: pmml.md
      - SQL: sql.md
      - Dask and Spark: distributed.md
  - Project:
      - Comparison: comparison.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
      - Changelog: changelog.md
  - API reference:
      - Overview: reference.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # System fonts: the site loads nothing from other hosts.
  features: [navigation.tabs, navigation.footer, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [docs/_site/reference.py]
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 90
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature_annotations: true
            show_labels: false
