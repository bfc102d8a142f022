include(CMakePackageConfigHelpers)

# The folders are fixed, because the scripts and the links below find each other by relative paths.
# The program lies beside mpiexec.path, as in a build folder.
install(TARGETS magnet DESTINATION libexec/magnet)
install(FILES "${PROJECT_BINARY_DIR}/mpiexec.path" DESTINATION libexec/magnet)
install(DIRECTORY configs examples launch models slurm DESTINATION share/magnet USE_SOURCE_PERMISSIONS)
install(FILES README.md DESTINATION share/magnet)
install(DIRECTORY docs DESTINATION share/magnet)
set_property(TARGET magnet PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
if(MAGNET_TORCH)
  set_property(TARGET whole_program PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS whole_program DESTINATION libexec/magnet/with-torch)
  install(FILES "${PROJECT_BINARY_DIR}/mpiexec.path" DESTINATION libexec/magnet/with-torch)
endif()

# Here the prefix is the Python package's folder, and pip makes the commands.
if(MAGNET_PYTHON)
  set_property(TARGET _core PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _core DESTINATION .)
  install(DIRECTORY "${MAGNET_WHEEL_FILES}/" DESTINATION .)
  return()
endif()

function(magnet_install_link folder name target)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
  file(CREATE_LINK "${target}" "${PROJECT_BINARY_DIR}/links/${name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/links/${name}" DESTINATION "${folder}")
endfunction()
magnet_install_link(bin magnet ../libexec/magnet/magnet)
magnet_install_link(bin magnet-local ../share/magnet/launch/local.sh)
magnet_install_link(bin magnet-submit ../share/magnet/slurm/submit)
magnet_install_link(bin magnet-pipeline ../share/magnet/slurm/pipeline)

if(MAGNET_TORCH)
  set_property(TARGET magnet_api PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS magnet_api EXPORT magnet LIBRARY DESTINATION lib
          FILE_SET HEADERS DESTINATION include)
  install(EXPORT magnet NAMESPACE magnet:: FILE magnetConfig.cmake DESTINATION lib/cmake/magnet)
  write_basic_package_version_file(magnetConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES "${PROJECT_BINARY_DIR}/magnetConfigVersion.cmake" DESTINATION lib/cmake/magnet)
endif()
