# The NCCL back end's own source, compiled against a stand-in for NCCL and CUDA.
add_executable(collectives_test collectives_test.cpp main.cpp watchdog_test.cpp
               doubles/nccl_double.cpp "${PROJECT_SOURCE_DIR}/src/dist/nccl_communicator.cpp")
set_target_properties(collectives_test PROPERTIES UNITY_BUILD OFF)
target_include_directories(collectives_test PRIVATE doubles)
target_link_libraries(collectives_test PRIVATE magnet_test_support magnet_dist)

set(open_mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,sm PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
foreach(ranks 2 3)
  add_test(NAME Collectives.On${ranks}Ranks
           COMMAND "${MPIEXEC_EXECUTABLE}" -n ${ranks} $<TARGET_FILE:collectives_test>)
  set_tests_properties(Collectives.On${ranks}Ranks PROPERTIES
                       ENVIRONMENT "${open_mpi_settings}" TIMEOUT 120)
endforeach()
