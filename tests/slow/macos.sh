# The library and the command compile for macOS, against its own headers. Nothing is linked or run.
python3 -m venv tools
tools/bin/pip install --quiet ziglang==0.17.1
mkdir headers
for each in "$env"/include/*; do ln -s "$each" headers; done
rm -f headers/uuid headers/iconv.h
find "$build/src" -path '*/Unity/*.cxx' ! -path '*/torch/*' ! -path '*/python/*' >units
find "$root/src" -path '*/curl/*.cpp' -o -name imaging.cpp -o -name product.cpp -o -name main.cpp >>units
# Zig's <cfloat> is empty once <cmath> has been read.
float=$(echo tools/lib/*/site-packages/ziglang/lib/include/float.h)
tr '\n' '\0' <units | xargs -0 -n 1 -P "$(nproc)" sh -c 'exec "$@" -o "$$.o"' sh \
  tools/bin/python -m ziglang c++ -target aarch64-macos.14.0 -std=c++20 -O0 -g0 -fexperimental-library \
  -I"$root/src" -I"$root/include" -I"$build/src/generated" -isystem headers -isystem headers/eigen3 \
  -isystem headers/freetype2 -isystem headers/opencv4 -DOCRMEM_VERSION='""' -DOCRMEM_BACKEND_FILE='""' \
  -DOCRMEM_COMPACT_MODEL='""' -DOCRMEM_MULTIPLY=multiply_anywhere -Wno-nullability-completeness \
  -include cmath -include "$float" -c
echo "compiled $(wc -l <units) units"
