# Its objects define all of runtime/gpu.h, so the linker never takes magnet_no_gpu from its archive.
# A program on the emulated GPU is therefore only linked again, and nothing is compiled twice.
add_library(emulated_gpu OBJECT attention_kernels.cpp device.cpp layer_kernels.cpp ledger.cpp
            memory.cpp nccl.cpp operators.cpp "${PROJECT_SOURCE_DIR}/src/dist/nccl_communicator.cpp")
target_include_directories(emulated_gpu PUBLIC .. PRIVATE ../dist/doubles)
target_link_libraries(emulated_gpu PUBLIC magnet_dist)
magnet_use_torch(emulated_gpu)

set(folder "${PROJECT_BINARY_DIR}/emulated")
file(CONFIGURE OUTPUT "${folder}/mpiexec.path" CONTENT "${MPIEXEC_EXECUTABLE}\n")
add_custom_target(emulated)

# emulated_program(NAME LINKS...) declares the program emulated/NAME.
function(emulated_program name)
  add_executable(emulated_${name})
  set_target_properties(emulated_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY "${folder}")
  target_link_libraries(emulated_${name} PRIVATE emulated_gpu ${ARGN})
  add_dependencies(emulated emulated_${name})
endfunction()

emulated_program(magnet magnet_cli)
# It is linked only so that the program's own search path finds it.
add_library(emulated_nvml SHARED nvml.cpp)
target_link_libraries(emulated_nvml PRIVATE magnet_options)
set_target_properties(emulated_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${folder}")
target_link_libraries(emulated_magnet PRIVATE emulated_nvml)
emulated_program(probe probe_main)
emulated_program(models_test models_tests emulated_kernels GTest::gtest_main)
emulated_program(emulator_test magnet_test_support magnet_train GTest::gtest_main)
target_sources(emulated_emulator_test PRIVATE emulator_test.cpp)
magnet_use_torch(emulated_emulator_test)

add_test(NAME models_on_emulated_gpu
         COMMAND emulated_models_test --gtest_brief=1 --gtest_filter=*cuda*:*OnGpu*)
add_test(NAME emulator COMMAND emulated_emulator_test --gtest_brief=1)
set_tests_properties(models_on_emulated_gpu emulator PROPERTIES
                     ENVIRONMENT "MAGNET_REQUIRE_GPU=1;CUDA_VISIBLE_DEVICES=0,1")
