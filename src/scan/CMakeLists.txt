if(FAISS_FOUND)
  magnet_library(index SOURCES index_faiss.cpp LINKS fmt::fmt found::faiss)
  set(index magnet_index)
else()
  magnet_library(no_index SOURCES index_none.cpp)
  set(index magnet_no_index)
endif()

magnet_library(scan TORCH
  SOURCES appraiser.cpp cache.cpp compare.cpp copies.cpp findings.cpp inventory.cpp matches.cpp
          neighbours.cpp output.cpp reader.cpp sarif.cpp scan.cpp shape.cpp snippet.cpp
          source_tree.cpp
  LINKS magnet_eval ${index}
  DEFINES MAGNET_VERSION="${PROJECT_VERSION}")
