# The library with its CUDA back end built for the host. It needs no toolkit.
set(kernels ${BITFOLD_CUDA_SOURCES} ${user_kernels})
list(FILTER kernels INCLUDE REGEX "\\.cu$")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-O1;-fno-strict-aliasing")

add_library(bitfold_emulated STATIC $<TARGET_OBJECTS:bitfold_core> ${BITFOLD_CUDA_SOURCES} ${user_kernels}
  runtime.cpp scheduler.cpp cub_calls.cpp)
target_include_directories(bitfold_emulated BEFORE PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bitfold_emulated PUBLIC bitfold_internal hwy::hwy Threads::Threads PRIVATE Boost::context)
