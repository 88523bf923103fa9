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

      - name: Install micromamba, which fetches the checks' tools
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" \
            --override-channels --channel conda-forge micromamba

      # The checks install Debian's packages, and make namespaces of their own.
      - name: Run the checks on Debian
        run: |
          docker run --rm --init --cap-add SYS_ADMIN --cap-add NET_ADMIN \
            --security-opt apparmor=unconfined --env CI --workdir /checkout \
            --volume "$PWD:/checkout" --volume "$RUNNER_TEMP/mamba:/opt/mamba:ro" \
            rust:1.95-bookworm sh -ec '
              git config --system --add safe.directory /checkout
              rustup component add clippy rustfmt
              apt-get update -qq
              apt-get install -qq --no-install-recommends python3-venv
              PATH=$PATH:/opt/mamba/bin .ci/run
            '
