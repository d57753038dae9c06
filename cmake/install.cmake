# A relocatable package: find_package(bitfold) gives bitfold::bitfold, for C and C++, and bitfold::extend.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bitfold)

install(TARGETS bitfold EXPORT bitfold-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET hwy)
  install(TARGETS hwy EXPORT bitfold-targets)
endif()
install(DIRECTORY include/bitfold TYPE INCLUDE)

# A user's kernels are compiled from the library's own.
set(inner_folder ${CMAKE_INSTALL_INCLUDEDIR}/bitfold/inner)
install(TARGETS bitfold_extend EXPORT bitfold-targets INCLUDES DESTINATION ${inner_folder})
install(DIRECTORY src/cuda src/format src/plan DESTINATION ${inner_folder} FILES_MATCHING PATTERN *.hpp PATTERN *.cuh)

install(FILES LICENSE TYPE DOC)
install(EXPORT bitfold-targets NAMESPACE bitfold:: DESTINATION ${package_folder})

get_target_property(library_type bitfold TYPE)
configure_file(cmake/bitfold-config.cmake.in package/bitfold-config.cmake @ONLY)
write_basic_package_version_file(package/bitfold-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})

if(BITFOLD_CLI)
  install(TARGETS bitfold_cli)
  if(library_type STREQUAL SHARED_LIBRARY)
    set_target_properties(bitfold_cli PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
  endif()
endif()

if(BITFOLD_HDF5)
  install(TARGETS bitfold_hdf5 DESTINATION ${CMAKE_INSTALL_LIBDIR}/hdf5/plugin)
  if(library_type STREQUAL SHARED_LIBRARY)
    set_target_properties(bitfold_hdf5 PROPERTIES INSTALL_RPATH $ORIGIN/../..)
  endif()
endif()

if(BITFOLD_TESTS)
  add_test(NAME installed_package
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/test_package.sh ${PROJECT_BINARY_DIR} -G ${CMAKE_GENERATOR}
      -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
endif()
