# Reruns the submissions that a pull request changes, or whose library code it changes. Started manually, it reruns all.
# It runs strangers' code, so it has no secrets, a read-only token, and no cache that other runs read.
name: Verify submissions

on:
  pull_request:
    paths: ["leaderboard/submissions/**", "src/**"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: verify-${{ github.ref }}
  cancel-in-progress: true

env:
  # A pull request is checked out as a merge commit, whose first parent is the target branch.
  BASE: ${{ github.event_name == 'pull_request' && 'HEAD^1' || '' }}

jobs:
  find:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - name: Check that the site still builds
        run: python -m mtbench.leaderboard.workflow site "$RUNNER_TEMP/site"
      - id: list
        name: List the submissions to rerun
        run: python -m mtbench.leaderboard.workflow select --base "$BASE" >> "$GITHUB_OUTPUT"

  verify:
    needs: find
    if: needs.find.outputs.names != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        name: ${{ fromJSON(needs.find.outputs.names) }}
    env:
      NAME: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - name: Install what the method requires
        run: |
          python -m mtbench.leaderboard.workflow requirements -- "$NAME" > "$RUNNER_TEMP/requirements.txt"
          pip install --requirement "$RUNNER_TEMP/requirements.txt"
      - name: Rerun the submission
        run: python -m mtbench.leaderboard.workflow verify --base "$BASE" -- "$NAME"
      - name: Upload the verified results, for a maintainer to commit
        uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.name }}
          path: leaderboard/submissions/${{ matrix.name }}/results.json
