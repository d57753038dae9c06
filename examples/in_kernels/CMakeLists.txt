# A project of its own, against the installed package:
#
#   cmake -S examples/in_kernels -B in_kernels -DCMAKE_PREFIX_PATH=PREFIX -DCMAKE_BUILD_TYPE=Release
cmake_minimum_required(VERSION 3.22)
project(in_kernels LANGUAGES CXX CUDA)
string(APPEND CMAKE_CUDA_FLAGS " -std=c++20")  # CMake before 3.25.2 does not know that nvcc has it.

find_package(bitfold REQUIRED)
foreach(name histogram query6)
  add_executable(${name} ${name}.cu)
  target_link_libraries(${name} PRIVATE bitfold::bitfold)
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${bitfold_CUDA_ARCHITECTURES}")
endforeach()
