# Makes a header in which the array NAME has the bytes of FILE.
function(embed file header name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT generated/${header}
    CONTENT "#pragma once\ninline constexpr unsigned char ${name}[] = {${bytes}};\n")
endfunction()

# The shipped locator was taught to read this release of the font, 2.038.
embed(${PROJECT_SOURCE_DIR}/fonts/SourceCodePro-Regular.ttf main_font.h kMainFont)

# The ranker is compiled in as numbers, since parsing them would take a sixteenth of a first recall.
set(ranker_file ${PROJECT_SOURCE_DIR}/models/ranker.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ranker_file})
file(READ ${ranker_file} ranker)
string(REGEX REPLACE "\"format\":\"[^\"]*\"," "" ranker "${ranker}")
string(REGEX REPLACE "\"([a-z]+)\":" ".\\1=" ranker "${ranker}")
string(REPLACE "[{" "{.layers={{" ranker "${ranker}")
string(REPLACE "}]" "}}}" ranker "${ranker}")
string(REPLACE "[" "{" ranker "${ranker}")
string(REPLACE "]" "}" ranker "${ranker}")
file(CONFIGURE OUTPUT generated/shipped_ranker.h
  CONTENT "#pragma once\ninline ocrmem::RankerWeights shipped_ranker() { return ${ranker}; }\n")

embed(${PROJECT_SOURCE_DIR}/models/common_words.txt common_words.h kCommonWords)
