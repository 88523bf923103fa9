on:
  schedule:
    - cron: "5 7 * * *"
jobs:
  fetch:
    runs-on: ubuntu-latest
    steps:
      - run: work fetch
  parse:
    runs-on: ubuntu-latest
    steps:
      - run: work parse
  page:
    needs: [fetch, parse]
    if: failure() && github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - run: work page
  tidy:
    needs: page
    if: '!cancelled()'
    runs-on: ubuntu-latest
    steps:
      - run: work tidy
