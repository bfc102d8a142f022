add_library(emulated_kernels OBJECT emulated_kernels.cpp)
# The warning is about passing wide vectors between files, which these functions never do.
target_compile_options(emulated_kernels PRIVATE -O1 -Wno-psabi)
target_link_libraries(emulated_kernels PRIVATE magnet_options)

magnet_test(models TORCH
  SOURCES kernels_test.cpp model_test.cpp step_test.cpp whitening_test.cpp
  LINKS emulated_kernels magnet_train)
