magnet_test(base SOURCES lease_test.cpp table_test.cpp LINKS magnet_base)
