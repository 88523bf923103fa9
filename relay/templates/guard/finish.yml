
# Tells a job that a cancellation skipped from one that its own condition did.
runner-cancelled:
  needs: @WORK@
  if: cancelled() && needs.runner-begin.outputs.real_run == 'true'
  runs-on: @RUNS_ON@
@DEFAULTS@
  permissions: {}
  steps:
    - run: echo "The run was cancelled."

# Records the outcome. To recover, use "Re-run failed jobs", and not "Re-run all jobs".
runner-finish:
  needs: @ALL@
  if: always() && needs.runner-begin.outputs.real_run == 'true'
  runs-on: @RUNS_ON@
@DEFAULTS@
  permissions:
    contents: write # the record, on the branch runner-state
    issues: write # the Issue that a failure opens
  env:
    BATCH: >-
      ${{ @BATCH@ || '' }}
    JOBS: >-
      @RESULTS@
  steps:
    - uses: @CHECKOUT@
      with:
        persist-credentials: false
@INSTALL@
    - run: exec runner finish @NAME@ --jobs "$JOBS"
      env:
        GITHUB_TOKEN: ${{ github.token }}
