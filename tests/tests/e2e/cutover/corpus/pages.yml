on:
  schedule:
    - cron: "0 5 * * *"
  workflow_dispatch:
permissions: {}
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: work build
  deploy:
    needs: build
    environment: github-pages
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    runs-on: ubuntu-latest
    steps:
      - run: work deploy
