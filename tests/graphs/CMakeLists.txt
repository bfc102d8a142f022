magnet_test(graphs
  SOURCES c_flow_test.cpp c_reading_test.cpp clone_type_test.cpp flow_test.cpp fragment_test.cpp
          own_names_test.cpp property_test.cpp python_flow_test.cpp python_source_test.cpp
          semantic_test.cpp
  LINKS magnet_graphs)
