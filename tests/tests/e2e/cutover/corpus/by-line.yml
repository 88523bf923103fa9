name: Daily and monthly
on:
  schedule:
    - cron: "15 12 * * *"
    - cron: "15 12 13 * *"
defaults:
  run:
    working-directory: .github
jobs:
  daily:
    if: github.event.schedule != '15 12 13 * *'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: work daily
  monthly:
    if: "github.event.schedule == '15 12 13 * *'"
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: work monthly
