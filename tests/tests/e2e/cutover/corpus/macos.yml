on:
  schedule:
    - cron: "45 2 * * 1"
  push:
    tags: ["v*"]
jobs:
  notarise:
    runs-on: macos-14
    steps:
      - run: work notarise
