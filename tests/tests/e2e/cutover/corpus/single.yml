name: Close the day
on:
  schedule:
    - cron: "15 12 * * *" # 21:15 in Tokyo
jobs:
  close:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: work close
