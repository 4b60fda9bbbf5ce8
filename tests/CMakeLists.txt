include(GoogleTest)
add_compile_options(-O0)
set(CMAKE_BUILD_WITH_INSTALL_RPATH OFF) # Never installed, so not padded; most are not in bin/.

add_library(test_support STATIC)
add_units(test_support support)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC
  ${CMAKE_DL_LIBS} ocrmem absl::strings GTest::gmock GTest::gtest GTest::gtest_main nlohmann_json::nlohmann_json PkgConfig::sqlite)
target_compile_definitions(test_support PRIVATE
  OCRMEM_SOURCE="${PROJECT_SOURCE_DIR}" OCRMEM_BUILD="${PROJECT_BINARY_DIR}")

# No test may reach the developer's own bank or agents.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/home)
set(away_from_home HOME=set:${CMAKE_CURRENT_BINARY_DIR}/home)

# A test program of these units.
function(add_tests name)
  add_executable(${name})
  add_units(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} ocrmem_cli)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
    PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION "${away_from_home}")
endfunction()

add_tests(core_tests "page store bank" "logs front models locator lab" "search recall screens" agent)
target_include_directories(core_tests PRIVATE ../src)

if(with_TORCH)
  add_tests(model_tests torch)
  target_include_directories(model_tests PRIVATE ../src)
  target_link_libraries(model_tests PRIVATE ${CMAKE_DL_LIBS})
endif()

if(OCRMEM_BUILD_EXAMPLES AND with_HTTP)
  add_tests(example_tests examples)
  add_dependencies(example_tests embed embed_c agent demo)
endif()

# ./run test installs the agents' frameworks here. The other Python tests run in ./run check python.
set(python_path ${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/support:${PROJECT_SOURCE_DIR}/.cache/frameworks)
set(with_python "${away_from_home};PYTHONPATH=set:${python_path};PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
set(python_bank_tests front/python/test_bank front/python/test_adapters front/python/test_mcp front/python/test_gateway front/python/test_http)
function(add_python_test name file)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file}.py)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 COST 99 ENVIRONMENT_MODIFICATION "${ARGN}")
endfunction()
if(OCRMEM_BUILD_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  foreach(name IN LISTS python_bank_tests ITEMS front/python/test_browser front/python/test_options front/python/test_manual tools/test_answers tools/test_check_layers tools/test_tasks)
    add_python_test(${name} ${name} ${with_python})
  endforeach()
endif()

# All the core's tests run again on PostgreSQL, in parts that each have a server of their own.
find_program(OCRMEM_INITDB initdb)
find_package(Python COMPONENTS Interpreter)
if(with_POSTGRES AND OCRMEM_INITDB AND Python_FOUND)
  cmake_path(GET OCRMEM_INITDB PARENT_PATH server_programs)
  set(with_server "PATH=path_list_prepend:${server_programs}" ${with_python})
  foreach(shard RANGE 3)
    add_test(NAME postgres/part-${shard} COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/support/postgres.py
      $<TARGET_FILE:core_tests> --gtest_brief=1)
    set_tests_properties(postgres/part-${shard} PROPERTIES TIMEOUT 900 COST 99
      ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}" ENVIRONMENT_MODIFICATION "${with_server}")
  endforeach()
  if(OCRMEM_BUILD_PYTHON)
    add_python_test(postgres/server store/test_postgres ${with_server})
    add_python_test(manual/scripts front/python/test_manual_scripts ${with_server})
    add_python_test(postgres/strain store/test_strain ${with_server})
    foreach(name IN LISTS python_bank_tests)
      add_python_test(postgres/${name} ${name} ${with_server} OCRMEM_TEST_ON_POSTGRES=set:1)
    endforeach()
  endif()
else()
  message(STATUS "The tests on PostgreSQL are left out, as they need initdb and Python")
endif()

add_library(noisy MODULE front/noisy.c)
add_dependencies(core_tests noisy)

# ./run check fuzz builds and runs these.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  foreach(name IN ITEMS import model_files segmenter)
    add_executable(${name}_fuzz EXCLUDE_FROM_ALL fuzz/${name}_fuzz.cpp)
    target_include_directories(${name}_fuzz PRIVATE ../src)
    target_link_libraries(${name}_fuzz PRIVATE ocrmem)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  endforeach()
  find_package(Torch REQUIRED)
  target_sources(model_files_fuzz PRIVATE 
    ../src/models/safetensors.cpp ../src/torch/weights.cpp ../src/torch/deepseek/config.cpp)
  target_link_libraries(model_files_fuzz PRIVATE torch)
else()
  # So that clang-tidy knows their flags.
  file(GLOB sources fuzz/*.cpp)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(fuzz_sources PRIVATE ../src)
  target_link_libraries(fuzz_sources PRIVATE ocrmem nlohmann_json::nlohmann_json)
endif()

add_executable(draw_page benchmarks/draw_page.cpp)
target_link_libraries(draw_page PRIVATE ocrmem)

add_executable(native_models reference/native_models.cpp)
target_link_libraries(native_models PRIVATE ocrmem nlohmann_json::nlohmann_json)
