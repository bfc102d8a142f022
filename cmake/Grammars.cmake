set(MAGNET_GRAMMARS "" CACHE PATH
    "A folder with the grammars' npm archives, for machines that are offline")

# Builds the parser of a tree-sitter grammar from its makers' npm package, as grammar_<language>.
function(magnet_grammar language version sha256)
  set(package tree-sitter-${language})
  set(folder "${PROJECT_BINARY_DIR}/grammars")
  if(MAGNET_GRAMMARS)
    set(archive "${MAGNET_GRAMMARS}/${package}-${version}.tgz")
  else()
    set(archive "${folder}/${package}-${version}.tgz")
    if(NOT EXISTS "${archive}")
      find_program(NPM npm REQUIRED)
      file(MAKE_DIRECTORY "${folder}")
      execute_process(COMMAND "${NPM}" pack --silent ${package}@${version}
                      WORKING_DIRECTORY "${folder}" OUTPUT_QUIET)
    endif()
  endif()
  if(NOT EXISTS "${archive}")
    message(FATAL_ERROR "${archive} is missing. Run `npm pack ${package}@${version}` on a machine "
                        "that is online, and pass its folder as -DMAGNET_GRAMMARS=FOLDER.")
  endif()
  file(SHA256 "${archive}" found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${archive} has SHA-256 ${found}, not ${sha256}. Delete it and try again.")
  endif()

  set(sources "${folder}/${package}-${version}/package/src")
  if(NOT EXISTS "${sources}/parser.c")
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${folder}/${package}-${version}"
         PATTERNS package/src)
  endif()
  file(GLOB files "${sources}/*.c")
  add_library(grammar_${language} STATIC ${files})
  set_target_properties(grammar_${language} PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
  target_include_directories(grammar_${language} PRIVATE "${sources}")
endfunction()

magnet_grammar(java 0.23.5 6b6c1b62605f9d8bb80efd2ebe5951a87b182faafa3eeb67c460a667818551b6)
magnet_grammar(c 0.24.1 8e9ecd7687665d2fa1b3c07fbd1f4380b7d285850d6954629e2156e1b757451e)
magnet_grammar(cpp 0.23.4 615d152f70e7a6bed8f15a93c3c0c264c40dc71c1b6a1445646fff9439e776bc)
magnet_grammar(python 0.25.0 63b76b3fa8181fd79eaad4abcdb21e2babcb504dbfc7710a89934fa456d26096)
