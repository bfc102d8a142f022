magnet_library(data SOURCES dataset.cpp LINKS magnet_graphs magnet_dist found::highfive)
