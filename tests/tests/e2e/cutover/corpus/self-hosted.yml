on:
  schedule:
    - cron: "0 18 * * 1-5"
jobs:
  payroll:
    runs-on: [self-hosted, linux]
    steps:
      - run: work payroll
  print:
    needs: payroll
    runs-on: [self-hosted, windows]
    steps:
      - run: work print
