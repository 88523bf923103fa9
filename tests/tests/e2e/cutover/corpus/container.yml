on:
  schedule:
    - cron: "10 4 * * *"
jobs:
  vacuum:
    runs-on: ubuntu-22.04
    container: alpine:3.20
    services:
      db:
        image: postgres:16
    steps:
      - run: work vacuum
