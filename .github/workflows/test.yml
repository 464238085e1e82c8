# Runs the lints and the tests, with the newest and with the oldest dependencies.
# This workflow has been checked with actionlint, but has not been run.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, python: "3.11", goals: lint docs test-oldest }
          - { runner: ubuntu-24.04, python: "3.13", goals: test }
          - { runner: ubuntu-24.04-arm, python: "3.12", goals: test }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make ${{ matrix.goals }}
