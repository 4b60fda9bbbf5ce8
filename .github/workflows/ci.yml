name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # Lint compares with main.
      - uses: actions/cache@v5
        with:
          path: ~/.cache/ccache
          key: ccache-${{ runner.arch }}-${{ github.sha }}
          restore-keys: ccache-${{ runner.arch }}-
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: ocrmem
          create-args: >-
            cli11 cmake cpp-httplib cxx-compiler eigen expat fontconfig freetype icu libabseil libcurl
            libjpeg-turbo libpng libsqlite libwebp-base ninja nlohmann_json openssl pcre2 pkg-config
            reproc-cpp tomlplusplus xxhash zlib zstd
      - run: |
          cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$CONDA_PREFIX" -DOCRMEM_BUILD_TESTS=OFF
          cmake --build build
          build/bin/embed | grep 'disk full on db-3'

  release:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.11
            3.12
      - uses: mamba-org/setup-micromamba@v2
      - name: Build the archive, a wheel for Python 3.11, and one for all later versions
        run: |
          ./run package
          ./run wheel python3.11
          ./run wheel python3.12
      - name: Check the wheels
        run: |
          for wheel in build/wheels/*.whl; do
            pipx run auditwheel show --json "$wheel" |
              jq --exit-status '.overall_tag | test("^manylinux_2_(17|2[4-8])_")'
          done
      - name: Attach them to the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --generate-notes || gh release view "$GITHUB_REF_NAME"
          gh release upload "$GITHUB_REF_NAME" build/*.tar.zst build/wheels/*.whl
