if(FAISS_FOUND)
  magnet_library(index SOURCES index_faiss.cpp LINKS fmt::fmt found::faiss)
  set(index magnet_index)
else()
  magnet_library(no_index SOURCES index_none.cpp)
  set(index magnet_no_index)
endif()

magnet_library(scan TORCH
  SOURCES appraiser.cpp baseline.cpp blocks.cpp cache.cpp compare.cpp copies.cpp duplication.cpp excerpts.cpp findings.cpp
          inventory.cpp likeness.cpp marks.cpp matches.cpp neighbours.cpp outline.cpp output.cpp
          reader.cpp sarif.cpp scan.cpp search.cpp session.cpp shape.cpp snippet.cpp source_tree.cpp wholes.cpp
  LINKS magnet_eval ${index}
  DEFINES MAGNET_VERSION="${PROJECT_VERSION}")
