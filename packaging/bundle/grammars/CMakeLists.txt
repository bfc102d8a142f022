# Configuring this fetches and checks the grammars' archives, and needs none of magnet's libraries.
cmake_minimum_required(VERSION 3.25)
project(grammars LANGUAGES C)
include(../../../cmake/Grammars.cmake)
