      - name: Install runner
        uses: @ACTION@
        with:
          command: install
