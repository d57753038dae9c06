# A project of its own, against the installed package:
#
#   cmake -S examples/own_stages -B own_stages -DCMAKE_PREFIX_PATH=PREFIX -DCMAKE_BUILD_TYPE=Release
cmake_minimum_required(VERSION 3.22)
project(own_stages LANGUAGES CXX)

find_package(bitfold REQUIRED)
add_executable(own_stages main.cpp)
target_link_libraries(own_stages PRIVATE bitfold::extend)

if(bitfold_HAS_CUDA)
  enable_language(CUDA)
  string(APPEND CMAKE_CUDA_FLAGS " -std=c++20")  # CMake before 3.25.2 does not know that nvcc has it.
  set_target_properties(own_stages PROPERTIES CUDA_ARCHITECTURES "${bitfold_CUDA_ARCHITECTURES}")
  set_source_files_properties(main.cpp PROPERTIES LANGUAGE CUDA)
endif()
