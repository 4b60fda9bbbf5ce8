# The backend needs only libtorch and nlohmann/json, so it can also be built alone, against any
# PyTorch: cmake -S src/torch -B build-torch -DCMAKE_PREFIX_PATH=...
cmake_minimum_required(VERSION 3.25)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  project(ocrmem_torch LANGUAGES C CXX)
  set(CMAKE_BUILD_TYPE Release)
  include(GNUInstallDirs)
  include(${root}/cmake/settings.cmake)
endif()

find_package(Torch REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_library(ocrmem_torch MODULE ../models/safetensors.cpp)
add_units(ocrmem_torch ". bert deepseek" compact)
target_include_directories(ocrmem_torch PRIVATE .. ${root}/include)
target_link_libraries(ocrmem_torch PRIVATE nlohmann_json::nlohmann_json)
if(SKBUILD)
  # A wheel may require no library that it does not hold. An auxiliary one is loaded if it is there.
  target_include_directories(ocrmem_torch SYSTEM PRIVATE ${TORCH_INCLUDE_DIRS})
  target_link_options(ocrmem_torch PRIVATE LINKER:--auxiliary=libtorch.so)
else()
  target_link_libraries(ocrmem_torch PRIVATE torch)
  # Nothing of libtorch.so is called, but it is what loads CUDA where the user's libtorch has that.
  target_link_options(ocrmem_torch PRIVATE
    $<$<PLATFORM_ID:Linux>:LINKER:--push-state,--no-as-needed,$<TARGET_FILE:torch>,--pop-state>)
endif()
install(TARGETS ocrmem_torch LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
