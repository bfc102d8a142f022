magnet_test(eval TORCH SOURCES eval_test.cpp LINKS magnet_eval)
