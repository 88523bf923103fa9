name: Sales pipeline
on:
  push:
    branches: [main]
  schedule:
    - cron: "15 12 * * *"
  workflow_dispatch:
    inputs:
      note:
        required: true
  repository_dispatch:
    types: [deploy]

permissions:
  contents: read

jobs:
  # Every region needs the same extract.
  extract:
    name: Extract
    runs-on: ubuntu-latest
    outputs:
      day: ${{ steps.day.outputs.day }}
    steps:
      - id: day
        run: |
          work extract
          echo day=monday >> "$GITHUB_OUTPUT"

  load:
    needs: extract
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        region: [east, west]
    runs-on: ubuntu-latest
    steps:
      - run: work "${{ matrix.region }}-${{ needs.extract.outputs.day }}"

  invoice:
    needs: [load]
    if: github.event_name == 'schedule'
    runs-on: windows-latest
    steps:
      - run: work invoice
        shell: bash

  tell:
    if: ${{ always() }}
    needs:
      - load
      - invoice # last
    runs-on: ubuntu-latest
    steps:
      - run: work tell
