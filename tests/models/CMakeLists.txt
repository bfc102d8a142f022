magnet_test(models TORCH SOURCES kernels_test.cpp model_test.cpp LINKS magnet_train)
