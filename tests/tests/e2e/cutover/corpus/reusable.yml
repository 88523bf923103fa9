name: 'Scan: the team''s images'
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_call:
jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - run: work scan
