# Files as sources and sinks, and .npy. The benchmark and the fuzzers use them too.
add_library(bitfold_io STATIC
  io/array_source.cpp
  io/file.cpp
  io/file_kind.cpp
  io/file_sink.cpp
  io/file_source.cpp
  io/fortran_order.cpp
  io/npy.cpp
  io/staged_file.cpp
  io/text.cpp)
target_include_directories(bitfold_io PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bitfold_io PUBLIC bitfold::bitfold)

add_executable(bitfold_cli
  bare.cpp
  bench.cpp
  command_line.cpp
  comparison.cpp
  compress.cpp
  decompress.cpp
  frame_file.cpp
  info.cpp
  json.cpp
  main.cpp
  option_values.cpp
  progress.cpp
  report.cpp
  selection.cpp
  stages.cpp
  verify.cpp)
target_link_libraries(bitfold_cli PRIVATE bitfold_io bitfold::bitfold CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(bitfold_cli PROPERTIES OUTPUT_NAME bitfold RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
