name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: Check everything
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read # the checkout
    steps:
      - name: Check out the repository
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Install the oldest supported Rust
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --component clippy,rustfmt
          rustup default "$rust"

      # Root, for the system packages and the namespaces that conformance needs.
      - name: Run the checks
        run: sudo env "PATH=$PATH" "HOME=$HOME" CI=true .ci/run
