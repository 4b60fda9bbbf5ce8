# Cross-compiled for Arm64 and run under qemu, the core passes its tests and answers as well as here.
if ! command -v qemu-aarch64 >/dev/null || ! command -v apt-get >/dev/null; then
  echo "skipped: this needs qemu-aarch64 (qemu-user) on Debian"
  exit
fi
arm=$root/.cache/arm
target=$arm/target
glibc=$arm/cross/aarch64-conda-linux-gnu/sysroot/lib64 # Not by qemu's -L, which would hide the root folder.
set -- -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
  -DCMAKE_C_COMPILER="$arm/cross/bin/aarch64-conda-linux-gnu-gcc" \
  -DCMAKE_CXX_COMPILER="$arm/cross/bin/aarch64-conda-linux-gnu-g++" \
  -DCMAKE_PREFIX_PATH="$target" -DCMAKE_IGNORE_PREFIX_PATH="$env;/usr;/"
export PKG_CONFIG_LIBDIR="$target/lib/pkgconfig" LDFLAGS="-Wl,-rpath-link,$target/lib" CPATH="$target/include"

create() { "$(find_micromamba)" create -q -y --override-channels -c conda-forge "$@"; }
if [ ! -f "$arm/ready" ]; then
  rm -rf "$arm"
  create -p "$arm/cross" gxx_impl_linux-aarch64=15.2.0 sysroot_linux-aarch64=2.39
  create -p "$target" --platform linux-aarch64 fontconfig freetype icu libabseil=20260107 libcurl \
    libjpeg-turbo libpng libsqlite libstdcxx libwebp-base nlohmann_json openssl pcre2 reproc-cpp zlib zstd
  # Headers serve any processor, and Debian has the rest.
  (cd "$env" && cp -r --parents include/CLI include/eigen3 include/httplib.h include/toml++ \
    share/cmake/CLI11 share/eigen3 "$target")
  mkdir -p lists/partial
  apt="apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD"
  $apt update
  $apt download googletest libxxhash-dev libxxhash0
  for package in *.deb; do dpkg -x "$package" debian; done
  cp -a debian/usr/include "$target"
  cp -a debian/usr/lib/aarch64-linux-gnu/. "$target/lib"
  sed -i "s|^prefix=.*|prefix=$target|; s|/aarch64-linux-gnu||" "$target/lib/pkgconfig/libxxhash.pc"
  cmake -S debian/usr/src/googletest -B googletest -G Ninja --log-level=ERROR -DCMAKE_CXX_STANDARD=20 \
    -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_INSTALL_PREFIX="$target" "$@"
  compile googletest install
  "$root/tools/build_opencv.sh" "$target" "$@"
  touch "$arm/ready"
fi

built=$root/build-arm
configure "$built" "$@" -DOCRMEM_WITH_TORCH=OFF -DOCRMEM_WITH_POSTGRES=OFF -DOCRMEM_BUILD_EXAMPLES=OFF \
  -DCMAKE_CROSSCOMPILING_EMULATOR="$(command -v qemu-aarch64);-cpu;cortex-a72" \
  -DCMAKE_EXE_LINKER_FLAGS="$LDFLAGS -Wl,-I,$glibc/ld-linux-aarch64.so.1,-rpath,$glibc,--disable-new-dtags"
compile "$built" core_tests
# The tests run the command by its path, so a script stands there.
if [ "$(head -c 2 "$built/bin/ocrmem")" != '#!' ]; then
  mkdir -p "$built/emulated"
  mv "$built/bin/ocrmem" "$built/emulated"
  printf '#!/bin/sh\nexec "%s" -cpu cortex-a72 "%s" "$@"\n' "$(command -v qemu-aarch64)" \
    "$built/emulated/ocrmem" >"$built/bin/ocrmem"
  chmod +x "$built/bin/ocrmem"
fi
ctest --test-dir "$built" --output-on-failure --no-tests=error -j "$(nproc)"

data=$root/../shared/data
if [ -d "$data/questions" ]; then
  python3 "$root/../shared/tools/ask" "$data/runs/dev/claude-code.jsonl" "$data/questions/dev.jsonl" \
    --cli "$built/bin/ocrmem" --need answered=85.5
else
  echo "skipped the questions: $data is absent"
fi
