on:
  schedule:
    - cron: "33 0 * * *"
  issues:
    types: [opened]
jobs:
  stale:
    if: >-
      github.repository == 'acme/batch' ||
      github.event_name == 'issues'
    runs-on: ubuntu-latest
    steps:
      - run: work stale
