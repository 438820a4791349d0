name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # The formatters' output depends on their versions, so this job runs on the project's Debian.
  ci:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --init --shm-size=1g
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          # The update test builds each release from the history.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  # The PostgreSQL project's packages include the TAP modules, so nothing is skipped here.
  versions:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        version: [14, 15, 16, 17, 18]
    steps:
      - uses: actions/checkout@v4
      - name: Install PostgreSQL ${{ matrix.version }}
        run: |
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y postgresql-${{ matrix.version }}
      - run: scripts/matrix ${{ matrix.version }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.version }}
          path: build/results
