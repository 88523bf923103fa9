on:
  release:
jobs:
  scan:
    permissions:
      contents: write
      issues: write
    uses: ./.github/workflows/reusable.yml
