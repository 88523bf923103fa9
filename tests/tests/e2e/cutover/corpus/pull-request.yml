on:
  pull_request:
permissions:
  contents: read
jobs:
  report:
    uses: ./.github/workflows/called-read-only.yml
