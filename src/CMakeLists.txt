find_package(absl REQUIRED)
find_package(cpr REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Fontconfig REQUIRED)
find_package(Freetype REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(PNG REQUIRED)
find_path(LIBPQ_HEADERS libpq-fe.h PATH_SUFFIXES postgresql REQUIRED) # libpq itself is loaded at run time.
pkg_check_modules(image_headers REQUIRED IMPORTED_TARGET libturbojpeg libwebpdecoder)
pkg_check_modules(compression REQUIRED IMPORTED_TARGET GLOBAL libzstd zlib)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.43)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(ocrmem SHARED)
add_library(ocrmem::ocrmem ALIAS ocrmem)
add_units(ocrmem "base page page/segmenter page/renderer" store search "store/sqlite store/postgres" screens 
  "recall recall/read bank" "recall/spans recall/score" "recall/rules recall/pack"
  "models models/tokenizer locator locator/backend" "wire logs" "logs/formats logs/formats/shared"
  agent agent/guide "lab/samples lab/evaluation" "lab/training front/c")
add_subdirectory(locator/compact)
if(NOT SKBUILD) # A wheel cannot hold the links.
  set_target_properties(ocrmem PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
target_link_options(ocrmem PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_compile_features(ocrmem PUBLIC cxx_std_20)
target_include_directories(ocrmem
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(ocrmem SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated ${LIBPQ_HEADERS})
target_link_libraries(ocrmem PRIVATE
  absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::hash absl::no_destructor absl::overload absl::strings absl::time Fontconfig::Fontconfig Freetype::Freetype ICU::uc
  nlohmann_json::nlohmann_json Eigen3::Eigen PkgConfig::sqlite PkgConfig::xxhash
  cpr::cpr OpenSSL::Crypto PkgConfig::compression PkgConfig::image_headers PkgConfig::pcre2 PNG::PNG ${CMAKE_DL_LIBS})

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
install(EXPORT ocrmem NAMESPACE ocrmem:: FILE ocrmem-config.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ocrmem)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(ocrmem-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ocrmem-config-version.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ocrmem)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/NOTICE
  DESTINATION ${CMAKE_INSTALL_DATADIR}/ocrmem)
