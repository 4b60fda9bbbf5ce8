# The manual's commands that compile, download or train. Those that install run in python.sh.
reference=$(dirname "$(reference_python)")
PATH=$build/bin:$reference:$PATH OCRMEM_SLOW=tools CMAKE_GENERATOR=Ninja CMAKE_CXX_COMPILER_LAUNCHER=ccache \
  CMAKE_PREFIX_PATH=$env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "$env/bin/python3" -m pytest -q -p no:cacheprovider \
  -o pythonpath="$build/python" "$root/tests/front/python/test_manual_scripts.py"
