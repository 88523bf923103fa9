# refused: whether any job in `needs.*` succeeded
on:
  schedule:
    - cron: "9 9 * * *"
jobs:
  primary:
    runs-on: ubuntu-latest
    steps:
      - run: work primary
  mirror:
    runs-on: ubuntu-latest
    steps:
      - run: work mirror
  use:
    needs: [primary, mirror]
    if: always() && contains(needs.*.result, 'success')
    runs-on: ubuntu-latest
    steps:
      - run: work use
