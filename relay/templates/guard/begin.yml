# Claims the slot for all the jobs. Any event that is not the batch's passes straight through.
# After adding a job, run `relay migrate --stage add --guard` on this file again.
runner-begin:
  runs-on: @RUNS_ON@
@DEFAULTS@
  permissions:
    contents: write # the record, on the branch runner-state
    issues: write # the Issue that a failure opens
  env:
    BATCH: >-
      ${{ @BATCH@ || '' }}
  outputs:
    work: ${{ env.BATCH == '' || steps.slot.outputs.real_run == 'true' }}
    real_run: ${{ steps.slot.outputs.real_run == 'true' }}
    date: ${{ steps.slot.outputs.date }}
  steps:
    - if: env.BATCH != ''
      uses: @CHECKOUT@
      with:
        persist-credentials: false
@INSTALL@
    - if: env.BATCH != ''
      id: slot
      run: exec runner begin @NAME@ --all-jobs
      env:
        GITHUB_TOKEN: ${{ github.token }}
