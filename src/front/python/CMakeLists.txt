find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(CMAKE_COMPILE_WARNING_AS_ERROR OFF) # For nanobind's own sources.
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS core.cpp)
set_target_properties(_core PROPERTIES COMPILE_WARNING_AS_ERROR ${OCRMEM_WERROR})
target_include_directories(_core PRIVATE ../..)
target_link_libraries(_core PRIVATE ocrmem)

# The package is laid out like an installed prefix, with the module among the libraries.
if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  set(run "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python_EXECUTABLE}\"")
  set(prefix "\"\${CMAKE_INSTALL_PREFIX}\"")
  install(CODE "${run} \"${PROJECT_SOURCE_DIR}/tools/bundle.py\" --torch ../../torch/lib
    \"${OCRMEM_ENVIRONMENT}\" ${prefix})")
  install(CODE "${run} \"${PROJECT_SOURCE_DIR}/tools/own_versions.py\" ${prefix})")
else()
  # With build/python on its path, Python imports this build.
  set(package ${PROJECT_BINARY_DIR}/python/ocrmem)
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS ocrmem/*.py)
  foreach(entry IN LISTS modules CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    cmake_path(GET entry FILENAME name)
    file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
