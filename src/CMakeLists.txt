find_package(absl REQUIRED)
find_package(cpr REQUIRED)
find_package(Fontconfig REQUIRED)
find_package(Freetype REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenCV 4 REQUIRED COMPONENTS core imgproc)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PkgConfig REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(image_headers REQUIRED IMPORTED_TARGET libturbojpeg libwebpdecoder)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.43)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(ocrmem SHARED)
add_library(ocrmem::ocrmem ALIAS ocrmem)
# In layers: each folder uses only those before it.
add_units(ocrmem "base segmenter renderer resolution selection" "store shortlist" rank
  "tokenizer models backend locator" "bank logs logs/formats" "samples evaluation" "training c")
if(NOT SKBUILD) # A wheel cannot hold the links.
  set_target_properties(ocrmem PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
target_link_options(ocrmem PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_compile_features(ocrmem PUBLIC cxx_std_20)
target_include_directories(ocrmem
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(ocrmem SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(ocrmem PRIVATE
  absl::flat_hash_map absl::flat_hash_set absl::hash absl::strings absl::time Fontconfig::Fontconfig Freetype::Freetype ICU::uc
  nlohmann_json::nlohmann_json opencv_core opencv_imgproc PkgConfig::sqlite PkgConfig::xxhash
  cpr::cpr OpenSSL::Crypto PkgConfig::image_headers PkgConfig::pcre2 PNG::PNG ${CMAKE_DL_LIBS})

file(RELATIVE_PATH lib_to_data ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR})
target_compile_definitions(ocrmem PRIVATE
  NDEBUG_SANITIZER # Or a sanitizer gives Abseil's hash tables another layout than its library has.
  OCRMEM_WITH_TORCH=$<BOOL:${OCRMEM_WITH_TORCH}>
  OCRMEM_BACKEND_FILE="${CMAKE_SHARED_MODULE_PREFIX}ocrmem_torch${CMAKE_SHARED_MODULE_SUFFIX}"
  OCRMEM_COMPACT_MODEL="${lib_to_data}/ocrmem/compact.safetensors")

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
