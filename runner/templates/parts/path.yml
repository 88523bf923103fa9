      # GitHub's own machines have no `runner`. For those, replace this step's `run` with:
      #   uses: OWNER/REPO/runner@COMMIT
      #   with: { command: install }
      - name: Find runner
        run: |
          runner --version || {
            echo "::error::runner is not on PATH; install it in this step, as its comment shows"
            exit 1
          }
