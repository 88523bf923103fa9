  # A late fallback for the relay: both meet on one claim, so the batch runs once. Remove it in a
  # public repository, where 60 quiet days would switch off this whole file.
  schedule:
    - cron: @CRON@
