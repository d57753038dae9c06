# The option BITFOLD_CUDA, which is on by default where a toolkit of version 12 or later works.
if(NOT DEFINED BITFOLD_CUDA)
  # check_language remembers a failure, which would hide a toolkit that was installed since.
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  # NVIDIA's packages put nvcc here and leave PATH alone.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
  endif()
  if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
    set(has_toolkit ON)
  else()
    message(NOTICE "No CUDA toolkit of version 12 or later was found: building for the CPU only")
  endif()
endif()
option(BITFOLD_CUDA "Build the CUDA back end" ${has_toolkit})

if(BITFOLD_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Ampere, Ada and Hopper, and PTX for all that is newer.
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "GPU architectures to build for")
  endif()
  enable_language(CUDA)
  # CMake before 3.25.2 does not know that nvcc has C++20.
  string(APPEND CMAKE_CUDA_FLAGS " -std=c++20")
  if(CMAKE_CUDA_ARCHITECTURES MATCHES ";")
    string(APPEND CMAKE_CUDA_FLAGS " --threads=0")  # The architectures side by side.
  endif()
  find_package(CUDAToolkit 12 REQUIRED)
endif()
