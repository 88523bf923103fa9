on: workflow_call
jobs:
  export:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: ./work export
      - if: contains(fromJSON('["schedule", "release"]'), github.event_name)
        run: ./work publish
