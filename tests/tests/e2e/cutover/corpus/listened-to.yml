name: Collect
on:
  schedule:
    - cron: "40 8 * * *"
jobs:
  collect:
    runs-on: ubuntu-latest
    steps:
      - run: work collect && echo "started by $GITHUB_EVENT_NAME"
