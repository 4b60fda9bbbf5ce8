# Other projects can use the archive or an install, with the system's own compiler, and the git repository.
cp "$root/tests/consumer/CMakeLists.txt" "$root/examples/embed.cpp" "$root/examples/embed.c" .
run_both() {
  "$1/embed" | grep 'disk full on db-3'
  "$1/embed_c" | grep -o '"locator":"compact"'
}

mkdir 'moved here'
tar -C 'moved here' --strip-components=1 -I zstd -xf "$("$root/run" package)"
if ldd 'moved here/bin/ocrmem' | grep -E "$env|not found"; then exit 1; fi
if nm -DC --defined-only 'moved here/lib/libocrmem.so' | grep -v ocrmem; then exit 1; fi
ocrmem='moved here/bin/ocrmem'
"$ocrmem" import --bank ocrmem.db "$root/examples/logs/claude-code.jsonl"
"$ocrmem" recall 'why did the deploy fail?' >expected
grep 'no space left' expected
# The backend says that it lacks libtorch, and runs once it is told where that is.
backend='moved here/lib/libocrmem_torch.so'
"$ocrmem" recall --backend "$backend" deploy 2>&1 | grep 'see "libtorch"'
LD_LIBRARY_PATH=$env/lib "$ocrmem" recall --backend "$backend" 'why did the deploy fail?' | cmp - expected
# A processor with nothing newer than SSE2 gives the same block.
if command -v qemu-x86_64 >/dev/null; then
  qemu-x86_64 -cpu Opteron_G1 "$ocrmem" recall 'why did the deploy fail?' | cmp - expected
else
  echo "skipped the oldest processor: qemu-x86_64 is not installed"
fi

cmake --install "$build" --prefix "$PWD/installed" >/dev/null
for prefix in 'moved here' installed; do
  rm -rf consumer
  cmake -S . -B consumer -G Ninja --log-level=ERROR -DCMAKE_PREFIX_PATH="$PWD/$prefix" \
    -DCMAKE_C_COMPILER=/usr/bin/cc -DCMAKE_CXX_COMPILER=/usr/bin/c++
  ninja -C consumer
  run_both consumer
done
"$ocrmem" add --bank ocrmem.db --image "$root/examples/invoices.png" 'the invoices'
"$ocrmem" read-images --bank ocrmem.db | grep '1 read'
"$ocrmem" recall --save-images marked 'which invoice is overdue?' | grep -i overdue
ls marked/*.png

# With nothing to be found, one message names all that is missing.
if cmake -S "$root" -B bare -G Ninja -DCMAKE_CXX_COMPILER="$env/bin/c++" -DCMAKE_IGNORE_PREFIX_PATH="$env;/usr;/" 2>said; then exit 1; fi
[ "$(grep -c 'CMake Error' said)" = 1 ]
for name in Abseil Eigen FreeType reproc; do grep "$name" said; done

# This is also the build with every optional part left out.
cmake -S . -B fetched -G Ninja --log-level=ERROR -DCMAKE_PREFIX_PATH="$env" \
  -DREPOSITORY="file://$root" -DTAG="$(git -C "$root" rev-parse HEAD)" \
  -DOCRMEM_WITH_TORCH=OFF -DOCRMEM_WITH_OPENCV=OFF -DOCRMEM_WITH_POSTGRES=OFF -DOCRMEM_WITH_HTTP=OFF
compile fetched embed embed_c
run_both fetched
