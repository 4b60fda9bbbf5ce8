# Builds with the compiler and libraries of environments/, and installs them first if need be.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH ocrmem_root)
execute_process(COMMAND ${ocrmem_root}/run setup COMMAND_ERROR_IS_FATAL ANY)
set(OCRMEM_ENVIRONMENT ${ocrmem_root}/.env)
set(CMAKE_C_COMPILER ${OCRMEM_ENVIRONMENT}/bin/cc)
set(CMAKE_CXX_COMPILER ${OCRMEM_ENVIRONMENT}/bin/c++)
set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${ocrmem_root}
  CCACHE_COMPILERCHECK=content ${OCRMEM_ENVIRONMENT}/bin/ccache)
set(PKG_CONFIG_EXECUTABLE ${OCRMEM_ENVIRONMENT}/bin/pkg-config CACHE FILEPATH "")
list(APPEND CMAKE_PREFIX_PATH ${OCRMEM_ENVIRONMENT})
