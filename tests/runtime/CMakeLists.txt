magnet_test(runtime SOURCES gpu_choice_test.cpp LINKS magnet_runtime)
