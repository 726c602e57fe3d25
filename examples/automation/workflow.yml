# Copy to .github/workflows/. It needs the variable MUSE_REPOSITORY (the git URL to install muse from), and the secrets
# SLACK_BOT_TOKEN and MUSE_AGE_KEY (an age identity, which encrypts the cache).
name: announcer

on:
  schedule:
    - cron: "*/15 * * * *"
  workflow_dispatch:
    inputs:
      baseline:
        description: If there is no cached state, skip all existing items (needed for the first run)
        type: boolean

permissions:
  contents: read

# Runners share no lock, so this is what keeps two runs from taking the same observations.
concurrency: announcer

jobs:
  announce:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: binary
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/muse
          key: muse-binary-1 # change the number to install a newer muse
      - if: steps.binary.outputs.cache-hit != 'true'
        env:
          MUSE_REPOSITORY: ${{ vars.MUSE_REPOSITORY }}
        run: cargo install --locked --git "$MUSE_REPOSITORY" muse-cli
      - uses: actions/cache/restore@v4
        with:
          path: ~/muse-state.age
          key: muse-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: muse-state-
      - id: state
        env:
          MUSE_AGE_KEY: ${{ secrets.MUSE_AGE_KEY }}
          SLACK_BOT_TOKEN: ${{ secrets.SLACK_BOT_TOKEN }}
          BASELINE: ${{ inputs.baseline }}
        run: |
          muse apply --yes
          if [ -f ~/muse-state.age ]; then
            muse state import --yes ~/muse-state.age
          elif [ "${BASELINE:-}" = true ]; then
            muse poll --baseline
          else
            echo "::error::No cached state. Check the sources for unhandled items, then run this workflow with baseline."
            exit 1
          fi
      - env:
          MUSE_AGE_KEY: ${{ secrets.MUSE_AGE_KEY }}
        run: |
          # What was taken in and acknowledged is kept even if the rest fails.
          trap 'muse state export --no-secrets ~/muse-state.age' EXIT
          muse poll --force
          muse exec --on-new announcer -- ./announce.sh
      - if: always() && steps.state.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: ~/muse-state.age
          key: muse-state-${{ github.run_id }}-${{ github.run_attempt }}
