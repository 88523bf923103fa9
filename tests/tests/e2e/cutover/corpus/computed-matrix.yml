on:
  schedule:
    - cron: "20 1 * * *"
jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      shops: ${{ steps.list.outputs.shops }}
    steps:
      - id: list
        run: echo "shops=$(./shops)" >> "$GITHUB_OUTPUT"
  settle:
    needs: list
    if: needs.list.outputs.shops != '[]'
    strategy:
      matrix:
        shop: ${{ fromJSON(needs.list.outputs.shops) }}
    runs-on: ubuntu-latest
    steps:
      - run: ./settle "${{ matrix.shop }}"
