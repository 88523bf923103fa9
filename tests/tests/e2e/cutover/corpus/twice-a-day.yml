name: Exchange rates
on:
  schedule:
    - cron: "0 0 * * 1-5"
    - cron: "30 9 * * 1-5"
  workflow_dispatch:
jobs:
  rates:
    runs-on: ubuntu-latest
    steps:
      - run: work rates
