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
      - run: |
          if [ -d site ]; then set -- --against site; fi
          minrank publish board.toml --out site --cache cache --require-sandbox "$@" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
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
