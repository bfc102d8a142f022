magnet_test(base
  SOURCES child_test.cpp filter_test.cpp lease_test.cpp table_test.cpp text_test.cpp
  LINKS magnet_base)
