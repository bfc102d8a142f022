if(FAISS_FOUND)
  magnet_library(index SOURCES index_faiss.cpp LINKS fmt::fmt found::faiss)
  set(index magnet_index)
else()
  magnet_library(no_index SOURCES index_none.cpp)
  set(index magnet_no_index)
endif()

# All that needs no model. The program that users start has it too, to search a cache at once.
magnet_library(scan_text
  SOURCES baseline.cpp blocks.cpp cache.cpp copies.cpp duplication.cpp excerpts.cpp findings.cpp
          inventory.cpp likeness.cpp mapped_file.cpp marks.cpp outline.cpp output.cpp ranking.cpp
          sarif.cpp shape.cpp snippet.cpp source_tree.cpp wholes.cpp
  LINKS magnet_data
  DEFINES MAGNET_VERSION="${PROJECT_VERSION}")

magnet_library(scan TORCH
  SOURCES appraiser.cpp candidates.cpp compare.cpp evidence.cpp matches.cpp neighbours.cpp
          reader.cpp scan.cpp search.cpp session.cpp weak_clones.cpp
  LINKS magnet_scan_text magnet_eval ${index})
