name: Nightly export
on:
  schedule: [{ cron: "15 12 * * *" }]
  push:
jobs:
  export:
    uses: ./.github/workflows/export.yml
    secrets: inherit
