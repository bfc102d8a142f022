cmake_minimum_required(VERSION 3.25)
project(watch_recall LANGUAGES CXX)

if(NOT TARGET magnet::magnet)
  find_package(magnet 0.1 REQUIRED)
endif()
add_executable(watch_recall watch_recall.cpp)
target_link_libraries(watch_recall PRIVATE magnet::magnet)
