magnet_library(dist SOURCES mpi_communicator.cpp world.cpp LINKS magnet_base MPI::MPI_CXX)

if(MAGNET_CUDA)
  magnet_library(nccl SOURCES nccl_communicator.cpp LINKS magnet_dist found::nccl CUDA::cudart)
endif()
