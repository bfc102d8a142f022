magnet_test(data
  SOURCES dataset_test.cpp languages_test.cpp layouts_test.cpp members_test.cpp
          pair_file_test.cpp preprocess_test.cpp splits_test.cpp tree_test.cpp
  LINKS magnet_data)
