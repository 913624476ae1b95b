# Local hooks, so that nothing is downloaded. They use the tools on PATH: activate .venv first.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff
        entry: ci/lint.sh ruff
        language: system
        types: [python]
        pass_filenames: false
      - id: mypy
        name: mypy
        entry: ci/lint.sh mypy
        language: system
        types: [python]
        pass_filenames: false
      - id: shellcheck
        name: shellcheck
        entry: ci/lint.sh shellcheck
        language: system
        types: [shell]
        pass_filenames: false
      - id: series
        name: anyshape check
        entry: ci/lint.sh series docs
        language: system
        always_run: true
        pass_filenames: false
