# The library with its CUDA back end built for the host. It needs no toolkit.
set(kernels decode.cu encode.cu survey.cu dictionaries.cu)
set(host_side executor.cpp runner.cpp runtime.cpp)
list(APPEND kernels tree.cu)
list(TRANSFORM kernels PREPEND ${PROJECT_SOURCE_DIR}/src/cuda/)
list(TRANSFORM host_side PREPEND ${PROJECT_SOURCE_DIR}/src/cuda/)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-O1;-fno-strict-aliasing")


add_library(bitfold_emulated STATIC $<TARGET_OBJECTS:bitfold_core> ${kernels} ${host_side} runtime.cpp scheduler.cpp sort.cpp)
target_include_directories(bitfold_emulated BEFORE PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bitfold_emulated PUBLIC bitfold_internal hwy::hwy Threads::Threads PRIVATE Boost::context)
