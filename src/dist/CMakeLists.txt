magnet_library(dist
  SOURCES activity.cpp end_job.cpp mpi_communicator.cpp pulse_board.cpp watchdog.cpp world.cpp
  LINKS magnet_base MPI::MPI_CXX)

if(MAGNET_CUDA)
  magnet_library(nccl SOURCES nccl_communicator.cpp LINKS magnet_dist found::nccl CUDA::cudart)
endif()
