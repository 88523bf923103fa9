# refused: the job `report` of pull-request.yml calls it
on:
  schedule:
    - cron: "6 6 * * *"
  workflow_call:
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - run: work report
