on:
  schedule:
    - cron: "*/30 * * * *"
  push:
concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}
  cancel-in-progress: true
jobs:
  mirror:
    runs-on: ubuntu-latest
    steps:
      - run: work mirror
