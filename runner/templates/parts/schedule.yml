  # A `schedule` here is a late fallback for the relay: both meet on one claim, so the batch runs
  # once. Leave it out in a public repository, where 60 quiet days would switch off this whole file.
  schedule:
    - cron: @CRON@
