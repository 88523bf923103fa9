# Written by `runner sync` from .github/runner.toml.
# It rewrites only what stands between its marks. The rest is yours: add steps and secrets there.
# To make a marked part yours, delete its two marks.
#
# Shows, before a change is merged, what each kind of event would do, and whether the workflows are
# up to date. It runs no task and needs no secret.
name: "runner check"

on:
  pull_request:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  derive:
    name: Check the decisions
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read # the checkout
    steps:
      - name: Check out the repository
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Install runner
        uses: ./runner
        with:
          command: install

      - name: Check the configuration
        run: runner check

      - name: Check what each event would do
        shell: bash
        run: |
          expect() { # the batch; a line that `derive` must print, or exit=2; the event; its payload
            local got
            got=$(runner derive "$1" --event "$3" --payload "$4" 2>&1) || got+=$'\n'"exit=$?"
            if grep -qxF "$2" <<<"$got"; then
              echo "ok: $1: $3 $4 gives $2"
            else
              echo "::error::$1: $3 $4 should give $2"
              echo "$got"
              return 1
            fi
          }
          expect_allowlist() {
            expect "$1" exit=2           repository_dispatch '{"mode": "tset"}'
            expect "$1" exit=2           repository_dispatch '{"mode": "recovery"}'
            expect "$1" exit=2           repository_dispatch '{"dryrun": "true"}'
            expect "$1" exit=2           workflow_dispatch '{"mode": "run"}'
            expect "$1" environment=dev  workflow_dispatch '{"confirm_dml": "true"}'
            expect "$1" real_run=true    workflow_dispatch '{"confirm_dml": "true"}'
          }
          expect_runs() {
            expect "$1" environment=prod schedule '{}'
            expect "$1" dry_run=false    schedule '{}'
            expect "$1" environment=prod repository_dispatch '{}'
            expect "$1" dry_run=false    repository_dispatch '{}'
            expect "$1" real_run=false   repository_dispatch '{"mode": "test"}'
            expect "$1" real_run=false   repository_dispatch '{"mode": "run", "dry_run": true}'
          }
          # runner sync: begin batches 6175187c
          expect_allowlist daily
          expect_runs daily
          # runner sync: end

      - name: Check that the workflows are up to date
        run: runner sync --check
