option(BITFOLD_EMULATOR "Also test the CUDA back end on the host. Sanitizers cannot follow its fibers." ON)

# With no path to the library's headers, so that it cannot come to share code with what it checks.
add_library(bitfold_reference STATIC
  reference/format.cpp
  reference/frame.cpp
  reference/generator.cpp
  reference/lists.cpp
  reference/pipeline.cpp
  reference/pipeline_drawer.cpp
  reference/record.cpp
  reference/record_writer.cpp
  reference/stage_writers.cpp
  reference/stages.cpp)
target_compile_features(bitfold_reference PUBLIC cxx_std_20)
target_compile_options(bitfold_reference PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O1>")

# Compiled once, and linked to each build of the library.
add_library(bitfold_test_objects OBJECT
  golden/golden_set.cpp
  golden/samples.cpp
  support/arrays.cpp
  support/blocks.cpp
  support/forgery.cpp
  support/layouts.cpp
  support/main.cpp
  support/oracle.cpp
  support/streams.cpp
  support/suite.cpp
  support/trees.cpp
  bare_calls_test.cpp
  bare_faults_test.cpp
  bare_layouts_test.cpp
  bounds_test.cpp
  bp32_readers_test.cpp
  buffers_test.cpp
  c_api_cases.c
  c_api_test.cpp
  c_views_test.cpp
  columns_test.cpp
  damage_test.cpp
  dense_test.cpp
  determinism_test.cpp
  dictionary_test.cpp
  golden_test.cpp
  introspection_test.cpp
  device_view_test.cpp
  lists_test.cpp
  nulls_test.cpp
  own_stages_test.cpp
  pipeline_test.cpp
  plan_test.cpp
  queries_test.cpp
  random_access_test.cpp
  random_pipelines_test.cpp
  reference_test.cpp
  runs_test.cpp
  segments_test.cpp
  shapes_test.cpp
  slices_test.cpp
  stages_test.cpp
  stream_test.cpp
  tree_test.cpp
  vortex_test.cpp)
target_include_directories(bitfold_test_objects PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(bitfold_test_objects PUBLIC bitfold_internal bitfold_reference hwy::hwy GTest::gtest Threads::Threads)
set_target_properties(bitfold_test_objects PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
# More would only slow the build: the time goes to the library.
target_compile_options(bitfold_test_objects PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O1>" "$<$<COMPILE_LANGUAGE:C>:-pedantic>")

set_source_files_properties(golden/golden_set.cpp PROPERTIES
  COMPILE_DEFINITIONS BITFOLD_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

add_executable(bitfold_add_golden EXCLUDE_FROM_ALL
  golden/add_missing.cpp golden/golden_set.cpp golden/samples.cpp support/arrays.cpp)
target_include_directories(bitfold_add_golden PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bitfold_add_golden PRIVATE bitfold::bitfold bitfold_internal bitfold_reference)
add_custom_target(golden COMMAND bitfold_add_golden WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(TARGET bitfold_io)
  target_sources(bitfold_test_objects PRIVATE bare_golden_test.cpp corpus_test.cpp)
  target_include_directories(bitfold_test_objects PRIVATE ${PROJECT_SOURCE_DIR}/cli)
endif()

function(bitfold_add_test_binary name library)
  add_executable(${name} support/runtime.cpp)
  if(TARGET bitfold_io)
    # The file alone: the target would bring the real library into the emulated binary.
    target_link_libraries(${name} PRIVATE $<TARGET_FILE:bitfold_io>)
    add_dependencies(${name} bitfold_io)
  endif()
  target_link_libraries(${name} PRIVATE bitfold_test_objects ${library})
endfunction()

# Kernels such as users write, which nvcc builds for one binary and the host's compiler for the other.
set(user_kernels kernels/bp32_readers.cu kernels/view_readers.cu)
list(TRANSFORM user_kernels PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

bitfold_add_test_binary(bitfold_tests bitfold::bitfold)
add_test(NAME bitfold_tests COMMAND bitfold_tests --gtest_brief=1)
target_sources(bitfold_tests PRIVATE large_test.cpp)
target_compile_options(bitfold_tests PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:-O1>")
if(BITFOLD_CUDA)
  target_sources(bitfold_tests PRIVATE real_gpu_test.cpp tree_graph_test.cpp ${user_kernels}
    kernels/floats.cu kernels/squatters.cu)
  target_compile_definitions(bitfold_tests PRIVATE BITFOLD_TEST_TOOLKIT)
  target_link_libraries(bitfold_tests PRIVATE CUDA::cudart_static)
else()
  target_sources(bitfold_tests PRIVATE kernels/absent.cpp)
endif()

if(BITFOLD_EMULATOR)
  add_subdirectory(emulator)
  bitfold_add_test_binary(bitfold_emulated_tests bitfold_emulated)
  # In parts, since they take longest. Those on a real GPU must not share it.
  foreach(part RANGE 3)
    add_test(NAME bitfold_emulated_tests_${part} COMMAND bitfold_emulated_tests --gtest_brief=1)
    set_tests_properties(bitfold_emulated_tests_${part} PROPERTIES
      ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${part}")
  endforeach()
  target_compile_definitions(bitfold_emulated_tests PRIVATE BITFOLD_TEST_EMULATOR)
  target_sources(bitfold_emulated_tests PRIVATE own_kernels_test.cpp)
  set_source_files_properties(own_kernels_test.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fno-strict-aliasing")
endif()

add_subdirectory(docs)
