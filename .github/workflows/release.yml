name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup target add "$TARGET"
      - run: cargo build --release --locked --target "$TARGET"
      - run: |
          cp "target/$TARGET/release/verify" .
          cp src/drivers/browser/script/vendor/LICENSE.md LICENSE-dom-accessibility-api.md
          tar -czf "verify-$TARGET.tar.gz" verify README.md LICENSE*
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: verify-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum verify-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes verify-*.tar.gz SHA256SUMS
