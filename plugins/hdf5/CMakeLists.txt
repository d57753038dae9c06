add_library(bitfold_hdf5 MODULE filter.cpp settings.cpp)
target_link_libraries(bitfold_hdf5 PRIVATE bitfold::bitfold ${CMAKE_DL_LIBS})
# HDF5 unloads its plug-ins when it closes, which a library with threads and a CUDA runtime must not see.
target_link_options(bitfold_hdf5 PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
# HDF5 tries every library in a folder of plug-ins, so this one has its own.
set_target_properties(bitfold_hdf5 PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/bitfold/hdf5_plugin)
