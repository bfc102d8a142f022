# For `cmake -C offline/offline.cmake`: makes a build take the bundle's libraries, and not the node's.
set(offline "${CMAKE_CURRENT_LIST_DIR}")

set(CMAKE_MAKE_PROGRAM "${offline}/bin/ninja" CACHE FILEPATH "")
set(CMAKE_PREFIX_PATH "${offline}" CACHE PATH "")
set(MAGNET_GRAMMARS "${offline}/grammars" CACHE PATH "")
set(MAGNET_LLVM OFF CACHE BOOL "")
set(MAGNET_FAISS OFF CACHE BOOL "")

# The compiler wrappers of MPI and HDF5 stay behind, because they name the machine that built them.
set(HDF5_ROOT "${offline}" CACHE PATH "")
set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON CACHE BOOL "")
set(MPI_SKIP_COMPILER_WRAPPER ON CACHE BOOL "")
set(MPI_CXX_HEADER_DIR "${offline}/include" CACHE PATH "")
set(MPI_CXX_LIB_NAMES mpi CACHE STRING "")
set(MPI_mpi_LIBRARY "${offline}/lib/libmpi.so" CACHE FILEPATH "")
set(MPIEXEC_EXECUTABLE "${offline}/bin/mpiexec" CACHE FILEPATH "")
