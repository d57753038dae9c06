cmake_minimum_required(VERSION 3.22)
project(bitfold VERSION 0.1.0 LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(has_toolkit ON)
endif()

option(BITFOLD_CUDA "Build the CUDA back end" ${has_toolkit})
option(BITFOLD_CLI "Build the command line" ${PROJECT_IS_TOP_LEVEL})
option(BITFOLD_TESTS "Build the tests" OFF)
option(BITFOLD_BENCH "Build the benchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
# CMake before 3.25.2 does not know that nvcc has C++20.
string(APPEND CMAKE_CUDA_FLAGS " -std=c++20")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>")

if(BITFOLD_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Ampere, Ada and Hopper, and PTX for all that is newer.
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
endif()

include(cmake/dependencies.cmake)
add_subdirectory(src)
if(BITFOLD_CLI)
  add_subdirectory(cli)
endif()
if(BITFOLD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
