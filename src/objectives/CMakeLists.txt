# magnet_objective(FILE NAMES...) makes each name a choice of `loss.name`. STEM.cpp defines
# make_STEM_objective.
macro(magnet_objective file)
  cmake_path(SET path "${file}")
  cmake_path(GET path STEM stem)
  list(APPEND objectives "${file}")
  string(APPEND declarations "ObjectiveMaker make_${stem}_objective;\n")
  foreach(name ${ARGN})
    string(APPEND entries "    {\"${name}\", make_${stem}_objective},\n")
  endforeach()
endmacro()

magnet_objective(pairs/pairs.cpp mse logistic contrastive)
magnet_objective(contrast/infonce.cpp infonce)
magnet_objective(contrast/circle.cpp circle)
magnet_objective(contrast/triplet.cpp triplet)

configure_file(listed.h.in "${PROJECT_BINARY_DIR}/generated/objectives/listed.h" @ONLY)
magnet_library(objectives TORCH
  SOURCES ${objectives} contrast/contrast.cpp contrast/cosines.cpp contrast/groups.cpp
          contrast/parts.cpp descent.cpp embedding_work.cpp
          pairs/cosines.cpp pairs/pair_loss.cpp pairs/passes.cpp pairs/retrieved.cpp
          pairs/tiles.cpp registry.cpp
  LINKS magnet_eval)
get_target_property(is_prebuilt magnet_objectives IMPORTED)
if(NOT is_prebuilt)
  target_include_directories(magnet_objectives PRIVATE "${PROJECT_BINARY_DIR}/generated")
endif()
