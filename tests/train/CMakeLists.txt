magnet_test(train SOURCES train_test.cpp LINKS magnet_train)
