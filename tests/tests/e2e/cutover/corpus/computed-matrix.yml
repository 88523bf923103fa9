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
        run: work list && echo 'shops=[1, 2]' >> "$GITHUB_OUTPUT"
  settle:
    needs: list
    if: needs.list.outputs.shops != '[]'
    strategy:
      matrix:
        # Unlike GitHub, act expands the matrix of a job that is skipped.
        shop: ${{ fromJSON(needs.list.outputs.shops || '[0]') }}
    runs-on: ubuntu-latest
    steps:
      - run: work "settle-${{ matrix.shop }}"
