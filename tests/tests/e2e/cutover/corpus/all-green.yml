on:
  schedule:
    - cron: "50 23 * * 5"
  pull_request:
  merge_group:
jobs:
  lint:
    continue-on-error: true
    runs-on: ubuntu-latest
    steps:
      - run: work lint
  audit:
    runs-on: ubuntu-latest
    steps:
      - run: work audit
  green:
    needs: [lint, audit]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: test ${{ contains(needs.*.result, 'failure') }} = false
