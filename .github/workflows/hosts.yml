name: Current DSH releases

# DSH releases every few days, so the suite also runs against whatever its npm tags point to today.
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        tag: [latest, next]
    env:
      DSH_TELEMETRY_DISABLED: "1"
      DSH_TELEMETRY_MODE: DISABLED
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      # Not under /tmp: DSH's sandbox hides that directory from its own Code Mode worker.
      - name: Install DSH
        run: |
          npm install --global --prefix "$RUNNER_TEMP/dsh" "@deepseek-ai/dsh@$DSH_TAG"
          npm list --global --prefix "$RUNNER_TEMP/dsh" | tee -a "$GITHUB_STEP_SUMMARY"
          echo "BELAY_TEST_DSH=$RUNNER_TEMP/dsh/bin/dsh" >> "$GITHUB_ENV"
        env:
          DSH_TAG: ${{ matrix.tag }}
      - run: .ci/run
