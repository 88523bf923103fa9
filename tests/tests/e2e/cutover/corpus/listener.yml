on:
  workflow_run:
    workflows: [Collect]
    types: [completed]
jobs:
  publish:
    if: github.event.workflow_run.event == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - run: work publish
