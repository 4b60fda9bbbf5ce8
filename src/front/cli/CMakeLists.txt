find_package(absl REQUIRED)
find_package(CLI11 2.3 REQUIRED)
find_package(nlohmann_json 3.12 REQUIRED)
find_package(reproc++ REQUIRED)

find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
find_path(HTTPLIB_HEADERS httplib.h REQUIRED)

add_library(ocrmem_http OBJECT)
add_units(ocrmem_http ../http)
target_include_directories(ocrmem_http PRIVATE ../..)
target_include_directories(ocrmem_http SYSTEM PRIVATE ${HTTPLIB_HEADERS})
target_compile_definitions(ocrmem_http PRIVATE CPPHTTPLIB_ZLIB_SUPPORT CPPHTTPLIB_ZSTD_SUPPORT CPPHTTPLIB_LISTEN_BACKLOG=512)
target_link_libraries(ocrmem_http PUBLIC ocrmem absl::strings CURL::libcurl OpenSSL::Crypto PkgConfig::compression)

add_executable(ocrmem_cli)
add_units(ocrmem_cli . "../hook ../mcp ../viewer" ../setup ../setup/text)
set_target_properties(ocrmem_cli PROPERTIES OUTPUT_NAME ocrmem)
target_include_directories(ocrmem_cli PRIVATE ../..)
target_include_directories(ocrmem_cli SYSTEM PRIVATE ${TOML_HEADERS})
target_compile_definitions(ocrmem_cli PRIVATE OCRMEM_VERSION="${PROJECT_VERSION}")
# Parsing flags is not worth the time that optimising it takes.
target_compile_options(ocrmem_cli PRIVATE -O0)
target_link_libraries(ocrmem_cli PRIVATE ocrmem ocrmem_http absl::cleanup absl::overload absl::strings CLI11::CLI11
  nlohmann_json::nlohmann_json reproc++)

install(TARGETS ocrmem_cli)

# The command looks for Tesseract beside itself before it looks on the path.
find_program(OCRMEM_TESSERACT tesseract)
if(OCRMEM_TESSERACT)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK ${OCRMEM_TESSERACT} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tesseract SYMBOLIC)
endif()
