# refused: reads the event outside an expression
on:
  schedule:
    - cron: "4 4 * * *"
  push:
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: if [ "$GITHUB_EVENT_NAME" = schedule ]; then work full-build; fi
