name: Board
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"  # picks up new releases of the parsers and of the suite
permissions:
  contents: read
# Each run of the main branch starts from the history that the one before it left.
concurrency: board-${{ github.ref }}
defaults:
  run:
    shell: bash
jobs:
  publish:
    runs-on: ubuntu-latest
    outputs:
      status: ${{ steps.publish.outputs.status }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap nodejs
      # Ubuntu's AppArmor would keep the sandbox from starting. The runner is thrown away after the job.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.MINRANK_SOURCE }}
      - run: curl -fsSL -o toml-test-main.zip https://github.com/toml-lang/toml-test/archive/refs/heads/main.zip
      # It only saves time.
      - uses: actions/cache@v6
        with:
          path: cache
          key: board-${{ github.run_id }}
          restore-keys: board-
      # The branch gh-pages keeps what the main branch last published, history and all.
      - id: fetch
        run: |
          branch=$(git ls-remote origin refs/heads/gh-pages)
          if [ -n "$branch" ]; then
            git fetch --depth 1 origin gh-pages
            git archive --prefix site/ FETCH_HEAD | tar -x
          fi
      # With 1, some entry is left off a site that is still to be deployed.
      - id: publish
        run: |
          if [ -f site/board.json ]; then set -- --against site; fi
          status=0
          minrank publish board.toml --out site --cache cache "$@" >> "$GITHUB_STEP_SUMMARY" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          [ "$status" -le 1 ]
      - uses: actions/upload-artifact@v7
        with:
          name: site
          path: site
          include-hidden-files: true
          if-no-files-found: error
  every-entry-scored:
    needs: publish
    runs-on: ubuntu-latest
    steps:
      - run: test "$STATUS" = 0
        env:
          STATUS: ${{ needs.publish.outputs.status }}
  # Only this job can write, and it runs no entry.
  deploy:
    if: github.event_name != 'pull_request'
    needs: publish
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: site
          path: site
      - id: keep
        run: |
          branch=$(git ls-remote origin refs/heads/gh-pages)
          if [ -n "$branch" ]; then
            git fetch --depth 1 origin gh-pages
            set -- -p FETCH_HEAD
          fi
          git read-tree --empty
          git --work-tree site add --all --force
          commit=$(git -c user.name=minrank -c user.email= commit-tree "$@" -m "Publish $GITHUB_SHA" "$(git write-tree)")
          git push origin "$commit:refs/heads/gh-pages"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - uses: actions/deploy-pages@v5
