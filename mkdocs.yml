site_name: probemark
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another host.
plugins: [search]
nav:
  - index.md
  - tutorial.md
  - Guides:
      - ner.md
      - redaction.md
      - classification.md
      - probes.md
      - diagnosis.md
      - labelling.md
      - repair.md
      - ci.md
      - python.md
      - extending.md
  - Data and models: [data.md, models.md, services.md]
  - Results: [verdicts.md, statistics.md, validation.md, formats.md]
  - Reference: [reference/tests.md, reference/probes.md, reference/flags.md, reference/api.md]
  - migration.md
  - architecture.md
