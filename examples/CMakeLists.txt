add_executable(generate_field generate_field.cpp)
target_link_libraries(generate_field PRIVATE bitfold_io)

# Each of these checks its own result, and so is a test too. 77 means that it found no GPU.
function(add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE bitfold::bitfold ${ARGN})
  add_test(NAME example_${name} COMMAND ${name})
  set_tests_properties(example_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_example(simple_call simple_call.cpp)
add_example(simple_call_in_c simple_call.c)
add_example(own_buffers own_buffers.cpp)
add_executable(search_text search_text.cpp)
target_link_libraries(search_text PRIVATE bitfold::bitfold)
add_test(NAME example_search_text COMMAND search_text ${PROJECT_SOURCE_DIR}/LICENSE "grant of patent license")
set_tests_properties(example_search_text PROPERTIES PASS_REGULAR_EXPRESSION "^4 of 4[^\n]*Grant of Patent License")
# As plain C++ here. scripts/test_package.sh builds it with its kernels, as the project that it is.
add_example(own_stages own_stages/main.cpp bitfold::extend)
if(BITFOLD_CUDA)
  add_example(plan_in_graph plan_in_graph.cpp CUDA::cudart_static)
endif()
