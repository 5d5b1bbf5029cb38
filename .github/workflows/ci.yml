name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup component add clippy rustfmt && git config --global --add safe.directory "$PWD"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: .ci/run
