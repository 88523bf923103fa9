on:
  schedule:
    - cron: "25 3 * * *"
jobs:
  east:
    runs-on: ubuntu-latest
    env: &env
      TARGET: ${{ github.event_name == 'schedule' && 'prod' || 'dev' }}
    steps: &steps
      - run: work "$GITHUB_JOB-$TARGET"
  west:
    runs-on: ubuntu-latest
    env: *env
    steps: *steps
