on: workflow_call
jobs:
  export:
    runs-on: ubuntu-latest
    steps:
      - run: work export
      - if: contains(fromJSON('["schedule", "release"]'), github.event_name)
        run: work publish
