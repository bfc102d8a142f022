add_library(emulated_kernels OBJECT emulated_kernels.cpp)
# The warning is about passing wide vectors between files, which these functions never do.
target_compile_options(emulated_kernels PRIVATE -O1 -Wno-psabi)
target_link_libraries(emulated_kernels PRIVATE magnet_options)

# Compiled once, for this program and for the one on the emulated GPU.
add_library(models_tests OBJECT gpu_test.cpp groups_test.cpp kernels_test.cpp model_test.cpp
            step_test.cpp whitening_test.cpp)
target_link_libraries(models_tests PUBLIC magnet_test_support magnet_train)
magnet_use_torch(models_tests)
magnet_test(joint_graph SOURCES joint_graph_test.cpp LINKS magnet_joint_graphs)
magnet_test(models LINKS models_tests emulated_kernels)
