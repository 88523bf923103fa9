jobs:
  sum:
    name: 集計
    runs-on: ubuntu-latest
    steps:
      - run: work sum
# 毎朝 9 時
on:
  schedule:
    - cron: 0 0 * * *
name: 日次集計
