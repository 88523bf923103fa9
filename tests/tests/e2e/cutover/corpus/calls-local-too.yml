name: Weekly export
on:
  schedule:
    - cron: "0 4 * * SUN"
jobs:
  export:
    uses: ./.github/workflows/export.yml
  archive:
    needs: export
    uses: acme/shared/.github/workflows/archive.yml@v2
    with:
      keep: ${{ github.event_name == 'schedule' }}
