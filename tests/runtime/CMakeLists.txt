magnet_test(runtime TORCH SOURCES gpu_choice_test.cpp zero_pages_test.cpp LINKS magnet_runtime)
