include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(ocrmem SHARED)
add_library(ocrmem::ocrmem ALIAS ocrmem)
if(with_POSTGRES)
  set(postgres store/postgres)
  target_include_directories(ocrmem SYSTEM PRIVATE ${LIBPQ_HEADERS})
else()
  set(postgres store/no_postgres)
endif()
add_units(ocrmem "base page page/segmenter page/renderer" store search "store/sqlite ${postgres}" screens
  "recall recall/read bank" "recall/spans recall/score" "recall/rules recall/pack"
  "models models/tokenizer locator locator/backend" logs wire "logs/formats logs/formats/shared"
  agent agent/guide "lab/samples lab/evaluation" "lab/training front/c")
add_subdirectory(locator/compact)
if(NOT SKBUILD) # A wheel cannot hold the links.
  set_target_properties(ocrmem PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
export_only_ours(ocrmem)
target_compile_features(ocrmem PUBLIC cxx_std_20)
target_include_directories(ocrmem
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(ocrmem SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(ocrmem PRIVATE
  absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::hash absl::no_destructor absl::overload absl::strings absl::time Fontconfig::Fontconfig Freetype::Freetype ICU::uc
  nlohmann_json::nlohmann_json Eigen3::Eigen PkgConfig::sqlite PkgConfig::xxhash
  reproc++ OpenSSL::Crypto PkgConfig::compression PkgConfig::image_headers PkgConfig::pcre2 PNG::PNG ${CMAKE_DL_LIBS})

if(with_OPENCV)
  add_module(images screens/opencv/imaging.cpp)
  target_link_libraries(ocrmem_images PRIVATE opencv_imgcodecs opencv_imgproc)
  if(NOT OpenCV_SHARED AND NOT APPLE)
    find_package(JPEG REQUIRED)
    target_sources(ocrmem_images PRIVATE screens/opencv/quiet_codecs.cpp)
    target_link_libraries(ocrmem_images PRIVATE JPEG::JPEG PNG::PNG)
    target_link_options(ocrmem_images PRIVATE LINKER:--gc-sections,--wrap=png_create_read_struct,--wrap=jpeg_std_error)
  endif()
  add_dependencies(ocrmem ocrmem_images)
endif()
if(with_HTTP)
  add_module(web base/curl/web.cpp)
  target_link_libraries(ocrmem_web PRIVATE CURL::libcurl)
  add_dependencies(ocrmem ocrmem_web)
endif()

file(RELATIVE_PATH lib_to_data ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR})
target_compile_definitions(ocrmem PRIVATE
  NDEBUG_SANITIZER # Or a sanitizer gives Abseil's hash tables another layout than its library has.
  OCRMEM_BACKEND_FILE="${CMAKE_SHARED_MODULE_PREFIX}ocrmem_torch${CMAKE_SHARED_MODULE_SUFFIX}"
  OCRMEM_COMPACT_MODEL="${lib_to_data}/ocrmem/compact.safetensors")

set(model ${PROJECT_SOURCE_DIR}/models/compact.safetensors)
configure_file(${model} ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/ocrmem/compact.safetensors COPYONLY)
install(FILES ${model} ${PROJECT_SOURCE_DIR}/models/README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/ocrmem)

install(TARGETS ocrmem EXPORT ocrmem)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ocrmem TYPE INCLUDE)
install(EXPORT ocrmem NAMESPACE ocrmem:: FILE ocrmem-targets.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ocrmem)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(ocrmem-config-version.cmake COMPATIBILITY AnyNewerVersion)
# A toolchain in a prefix of its own has a C++ runtime there, which is newer than the system's.
find_file(OCRMEM_CXX_RUNTIME libstdc++.so.6 PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES lib NO_DEFAULT_PATH)
configure_file(${PROJECT_SOURCE_DIR}/cmake/ocrmem-config.cmake.in ocrmem-config.cmake @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ocrmem-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/ocrmem-config-version.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ocrmem)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/NOTICE
  DESTINATION ${CMAKE_INSTALL_DATADIR}/ocrmem)
