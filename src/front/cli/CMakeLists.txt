add_compile_definitions(OCRMEM_VERSION="${PROJECT_VERSION}")
include_directories(../..)
link_libraries(ocrmem absl::cleanup absl::overload absl::strings nlohmann_json::nlohmann_json)

# What the command and the servers share.
add_library(ocrmem_front OBJECT)
add_units(ocrmem_front "../mcp ../viewer")
target_compile_options(ocrmem_front PRIVATE -O1)

add_executable(ocrmem_cli)
add_units(ocrmem_cli . "../hook ../mcp/stdio ../setup" ../setup/text)
set_target_properties(ocrmem_cli PROPERTIES OUTPUT_NAME ocrmem)
target_include_directories(ocrmem_cli SYSTEM PRIVATE ${TOML_HEADERS})
# Parsing flags is not worth the time that optimising it takes.
target_compile_options(ocrmem_cli PRIVATE -O0)
target_link_libraries(ocrmem_cli PRIVATE ocrmem_front CLI11::CLI11 reproc++)
install(TARGETS ocrmem_cli)

if(with_HTTP)
  add_module(serve)
  add_units(ocrmem_serve ../http)
  target_include_directories(ocrmem_serve SYSTEM PRIVATE ${HTTPLIB_HEADERS})
  target_compile_definitions(ocrmem_serve PRIVATE CPPHTTPLIB_ZLIB_SUPPORT CPPHTTPLIB_ZSTD_SUPPORT CPPHTTPLIB_LISTEN_BACKLOG=512)
  target_link_libraries(ocrmem_serve PRIVATE ocrmem_front CURL::libcurl OpenSSL::Crypto PkgConfig::compression)
  add_dependencies(ocrmem_cli ocrmem_serve)
endif()

# The command looks for Tesseract beside itself before it looks on the path.
find_program(OCRMEM_TESSERACT tesseract)
if(OCRMEM_TESSERACT)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK ${OCRMEM_TESSERACT} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tesseract SYMBOLIC)
endif()
