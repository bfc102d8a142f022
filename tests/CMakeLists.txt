find_package(GTest REQUIRED)
include(GoogleTest)

add_library(magnet_test_support INTERFACE)
target_include_directories(magnet_test_support INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(magnet_test_support INTERFACE MAGNET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(magnet_test_support INTERFACE magnet_options GTest::gtest)

# magnet_test(NAME [TORCH] SOURCES ... LINKS ...) declares the GoogleTest program NAME_test.
function(magnet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH" "" "SOURCES;LINKS")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE magnet_test_support GTest::gtest_main ${arg_LINKS})
  if(arg_TORCH)
    magnet_use_torch(${name}_test)
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

foreach(layer base graphs data)
  add_subdirectory(${layer})
endforeach()
