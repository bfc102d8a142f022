magnet_test(api SOURCES api_test.cpp LINKS magnet::magnet)
