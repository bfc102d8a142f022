magnet_test(doctor SOURCES diagnosis_test.cpp LINKS magnet_doctor)
