site_name: calibrank
site_description: Fast validation of genome-wide rankings and risk models
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
hooks: [scripts/site_pages.py]
markdown_extensions: [tables, fenced_code, { toc: { permalink: true } }]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_if_no_docstring: true
            heading_level: 3
            separate_signature: true
            show_labels: false
            filters: ["!^_"]
nav:
  - Start: index.md
  - Judge a ranking:
      - One gene ranking: rankings.md
      - Many rankings, and screens: many.md
      - Which score is best: benchmarks.md
      - Variant scores and clinical evidence: variants.md
      - Gene sets in cells: matrices.md
  - Judge a risk model:
      - Predictive skill: models.md
      - Single figures: metrics.md
      - Mechanism: mechanism.md
  - Put it to work:
      - Inputs: inputs.md
      - Reports: reports.md
      - Plans and gates: pipelines.md
      - Beyond memory: scale.md
      - Migration: migration.md
  - Look up:
      - Reference: api.md
      - Definitions: definitions.md
      - Methods for rankings: ranking-methods.md
      - Methods for single figures: metric-methods.md
      - Methods for models: model-methods.md
      - Performance: performance.md
      - Changelog: CHANGELOG.md
  - Contribute:
      - Contributing: CONTRIBUTING.md
      - Architecture: architecture.md
