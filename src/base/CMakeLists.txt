magnet_library(base
  SOURCES child.cpp csv.cpp encoding.cpp files.cpp filter.cpp hash.cpp lease.cpp log.cpp
          process.cpp progress.cpp schema.cpp settings.cpp stop.cpp table.cpp
  LINKS fmt::fmt found::iconv found::xxhash nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp
        Threads::Threads)
