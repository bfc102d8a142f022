magnet_library(dist
  SOURCES activity.cpp end_job.cpp launcher.cpp mpi_communicator.cpp pulse_board.cpp watchdog.cpp
          world.cpp
  LINKS magnet_base MPI::MPI_CXX)
# A program that has a World of its own takes some of these, and so nothing that calls MPI.
set_property(SOURCE activity.cpp launcher.cpp mpi_communicator.cpp world.cpp
             PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

if(MAGNET_CUDA)
  magnet_library(nccl SOURCES nccl_communicator.cpp LINKS magnet_dist found::nccl CUDA::cudart)
endif()
