# What every target shares. The build tree is laid out like an installed one, so the library finds
# its backend and weights in the same way in both.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(APPLE)
  set(own_folder @loader_path)
  add_link_options(LINKER:-dead_strip_dylibs)
else()
  set(own_folder $ORIGIN)
  add_link_options(LINKER:--as-needed)
endif()
list(APPEND CMAKE_INSTALL_RPATH ${own_folder} ${own_folder}/${bin_to_lib})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# CMake pads a path that it must rewrite with empty entries, which mean the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# That path leaves out dependencies inside the source tree, unless they are named.
foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
  if(IS_ABSOLUTE "${prefix}" AND IS_DIRECTORY "${prefix}/lib")
    list(APPEND CMAKE_INSTALL_RPATH "${prefix}/lib")
  endif()
endforeach()

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${OCRMEM_WERROR})
find_package(Threads REQUIRED)
link_libraries($<BUILD_INTERFACE:Threads::Threads>)

# add_units(TARGET UNIT...): adds the sources in each unit, a list of folders with spaces between.
# Unless OCRMEM_UNITY is off, a unit is compiled as one file, so its private names must differ.
option(OCRMEM_UNITY "Compile related folders as one file, which is several times faster" ON)
function(add_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${OCRMEM_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(unit IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${unit} name)
    separate_arguments(unit)
    list(TRANSFORM unit APPEND /*.cpp)
    file(GLOB sources CONFIGURE_DEPENDS ${unit})
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

# On macOS, hidden visibility is enough.
function(export_only_ours target)
  if(NOT APPLE)
    target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  endif()
endfunction()

# add_module(NAME SOURCE...): a library that src/base/module.h loads.
function(add_module name)
  add_library(ocrmem_${name} MODULE ${ARGN})
  target_include_directories(ocrmem_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  export_only_ours(ocrmem_${name})
  install(TARGETS ocrmem_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()
