# Makes a header in which the array NAME has the bytes of FILE.
function(embed file header name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT generated/${header}
    CONTENT "#pragma once\ninline constexpr unsigned char ${name}[] = {${bytes}};\n")
endfunction()

# Compiles the main font into the library, so that a page is the same on every machine.
find_file(OCRMEM_FONT SourceCodePro-Regular.ttf
  PATHS ${CMAKE_PREFIX_PATH} /usr/share /usr/local/share
  PATH_SUFFIXES fonts fonts/truetype fonts/TTF fonts/adobe-source-code-pro
  DOC "Source Code Pro Regular" REQUIRED)

file(SHA256 ${OCRMEM_FONT} font_hash)
if(NOT font_hash STREQUAL "f144137f557805c7327fc4b14d1d730f6e1822e0124170251ff1bcd723a693f1")
  message(WARNING "${OCRMEM_FONT} is not the release that the shipped locator was taught to read "
    "(conda-forge's font-ttf-source-code-pro 2.038). If the tests fail, use that one or train anew.")
endif()

embed(${OCRMEM_FONT} main_font.h kMainFont)

# The ranker is small, and with it compiled in there is no file to find.
embed(${PROJECT_SOURCE_DIR}/models/ranker.json shipped_ranker.h kShippedRanker)
embed(${PROJECT_SOURCE_DIR}/models/common_words.txt common_words.h kCommonWords)
