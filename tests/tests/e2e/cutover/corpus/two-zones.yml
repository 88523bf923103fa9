on:
  schedule:
    - cron: "0 9 * * *"
      timezone: Asia/Tokyo
    - cron: "30 9 * * *"
      timezone: America/New_York
jobs:
  open:
    runs-on: ubuntu-latest
    steps:
      - run: work open
