add_compile_options(-O0)

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE ocrmem::ocrmem)

add_executable(embed_c embed.c)
target_link_libraries(embed_c PRIVATE ocrmem::ocrmem)

add_library(agent_loop STATIC agent_loop.cpp depot.cpp)
target_include_directories(agent_loop PUBLIC .)
target_link_libraries(agent_loop PUBLIC ocrmem::ocrmem nlohmann_json::nlohmann_json)

if(with_HTTP AND OCRMEM_BUILD_COMMAND)
  add_executable(agent agent.cpp)
  target_link_libraries(agent PRIVATE agent_loop CLI11::CLI11 CURL::libcurl)
endif()

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE agent_loop)
