# Shows, before a change is merged, what each kind of event would do. `derive` runs no task and
# needs no secret.
name: "@BATCH@ check"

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
@PREPARE@

      - name: Check the configuration
        run: runner check@CONFIG@

      - name: Check what each event would do
        shell: bash
        run: |
          expect() { # a line that `derive` must print, or exit=2; the event; its payload
            local got
            got=$(runner derive @BATCH@@CONFIG@ --event "$2" --payload "$3" 2>&1) || got+=$'\n'"exit=$?"
            if grep -qxF "$1" <<<"$got"; then
              echo "ok: $2 $3 gives $1"
            else
              echo "::error::$2 $3 should give $1"
              echo "$got"
              return 1
            fi
          }
          expect environment=prod schedule '{}'
          expect dry_run=false    schedule '{}'
          expect environment=prod repository_dispatch '{}'
          expect dry_run=false    repository_dispatch '{}'
          expect real_run=false   repository_dispatch '{"mode": "test"}'
          expect real_run=false   repository_dispatch '{"mode": "run", "dry_run": true}'
          expect exit=2           repository_dispatch '{"mode": "tset"}'
          expect exit=2           repository_dispatch '{"mode": "recovery"}'
          expect exit=2           repository_dispatch '{"dryrun": "true"}'
          expect exit=2           workflow_dispatch '{"mode": "run"}'
          expect environment=dev  workflow_dispatch '{"confirm_dml": "true"}'
          expect real_run=true    workflow_dispatch '{"confirm_dml": "true"}'
