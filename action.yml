name: verify
description: Judge the project with verify, and fail unless every feature has evidence
branding: { icon: check-circle, color: green }

inputs:
  features:
    description: The manifest
    default: features.toml
  arguments:
    description: More arguments, such as `--shard 1/2 --html report.html`, split at white space
    default: ""
  accept-label:
    description: The pull request label with which a maintainer accepts a change to the contract
    default: contract-change

runs:
  using: composite
  steps:
    - id: version
      shell: bash
      run: echo "digest=$(cd "$GITHUB_ACTION_PATH" && find Cargo.* src verifiers -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/verify/bin
        key: verify-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.digest }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # In the project's folder, its `rust-toolchain` file and its Cargo settings would apply.
      working-directory: ${{ runner.temp }}
      run: |
        toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        rustup toolchain install "$toolchain" --profile minimal --no-self-update
        rustup run "$toolchain" cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/verify"

    - shell: bash
      env:
        FEATURES: ${{ inputs.features }}
        ARGUMENTS: ${{ inputs.arguments }}
        # Only the run that the label starts is accepted, so a later push cannot ride on it.
        # A merge queue shows no labels, and takes only pull requests that have passed this job.
        IS_ACCEPTED: ${{ github.event_name == 'merge_group' || (github.event.action == 'labeled' && github.event.label.name == inputs.accept-label) }}
      run: |
        echo "$RUNNER_TEMP/verify/bin" >> "$GITHUB_PATH"
        # `verify` refuses a second `--base`.
        if [[ $IS_ACCEPTED == true ]]; then ARGUMENTS="$(sed -E 's/--base[= ]+[^ ]+//' <<< "$ARGUMENTS") --base HEAD"; fi
        read -r -d '' -a arguments <<< "$ARGUMENTS" || true
        verify=$RUNNER_TEMP/verify/bin/verify
        # `doctor` gives this advice only if the manifest needs Chromium and the runner has none that works.
        if [[ $ARGUMENTS != *--webdriver* && $("$verify" --features "$FEATURES" doctor 2>&1) == *'run `verify install`'* ]]; then
          # If that fails, the run below says what is missing, in its reports too.
          "$verify" install || true
        fi
        "$verify" --features "$FEATURES" ${arguments[@]+"${arguments[@]}"}
