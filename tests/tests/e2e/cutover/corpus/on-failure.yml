on:
  schedule:
    - cron: "5 7 * * *"
jobs:
  fetch:
    runs-on: ubuntu-latest
    steps:
      - run: ./fetch
  parse:
    runs-on: ubuntu-latest
    steps:
      - run: ./parse
  page:
    needs: [fetch, parse]
    if: failure() && github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - run: ./page
  tidy:
    needs: page
    if: '!cancelled()'
    runs-on: ubuntu-latest
    steps:
      - run: ./tidy
