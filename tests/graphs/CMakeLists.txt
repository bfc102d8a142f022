magnet_test(graphs SOURCES clone_type_test.cpp flow_test.cpp fragment_test.cpp property_test.cpp
            LINKS magnet_graphs)
