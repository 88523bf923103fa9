# Written by `runner sync` from .github/runner.toml.
# It rewrites only what stands between its marks. The rest is yours: add steps and secrets there.
# To make a marked part yours, delete its two marks.
#
# Fails, and alerts, once a batch is overdue. It has a file of its own so that it outlives a batch's
# broken or disabled workflow. GitHub switches a `schedule` off after 60 quiet days in a public
# repository: there, run `runner health` from another host too.
name: "runner watchdog"

on:
  schedule:
    - cron: "47 */3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}

jobs:
  health:
    name: Read the records
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # the configuration and the record
    steps:
      - name: Check out the repository
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Install runner
        uses: ./runner
        with:
          command: install

      - name: Check that every batch is in time
        run: exec runner health
        env:
          GITHUB_TOKEN: ${{ github.token }}
