name: Board
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"  # picks up new releases of the parsers and of the suite
permissions:
  contents: read
jobs:
  publish:
    runs-on: ubuntu-latest
    outputs:
      status: ${{ steps.publish.outputs.status }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap nodejs
      # Ubuntu's AppArmor would keep the sandbox from starting. The runner is thrown away after the job.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: pip install "${{ vars.MINRANK_SOURCE }}"
      - run: curl -fsSL -o toml-test-main.zip https://github.com/toml-lang/toml-test/archive/refs/heads/main.zip
      # The results so far, and the site that the main branch last published.
      - uses: actions/cache@v5
        with:
          path: |
            cache
            site
          key: board-${{ github.run_id }}
          restore-keys: board-
      # With 1, some entry is left off a site that is still to be deployed.
      - id: publish
        run: |
          if [ -f site/board.json ]; then set -- --against site; fi
          status=0
          minrank publish board.toml --out site --cache cache "$@" >> "$GITHUB_STEP_SUMMARY" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          [ "$status" -le 1 ]
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
  every-entry-scored:
    needs: publish
    runs-on: ubuntu-latest
    steps:
      - run: test "$STATUS" = 0
        env:
          STATUS: ${{ needs.publish.outputs.status }}
  deploy:
    if: github.event_name != 'pull_request'
    needs: publish
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    concurrency: pages
    steps:
      - uses: actions/deploy-pages@v4
