# Each library is the system's copy where that is new enough, and otherwise a pinned release.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# The arguments after the hash are cache options of the fetched project, to be switched off.
macro(bitfold_fetch name url sha256)
  message(NOTICE "No suitable ${name} is installed; using ${url}")
  foreach(option IN ITEMS ${ARGN})
    set(${option} OFF CACHE BOOL "")
  endforeach()
  FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256})
  FetchContent_MakeAvailable(${name})
endmacro()

find_package(Threads REQUIRED)

find_package(hwy 1.0.3 CONFIG QUIET)
if(NOT TARGET hwy::hwy)
  bitfold_fetch(hwy https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz
    566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e
    HWY_ENABLE_CONTRIB HWY_ENABLE_EXAMPLES HWY_ENABLE_TESTS)
  add_library(hwy::hwy ALIAS hwy)
  # This release has no CMake package, so bitfold's exports it, and that may name no path of the build.
  set_target_properties(hwy PROPERTIES INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${hwy_SOURCE_DIR}>)
  # Build and install nothing else of it.
  set_property(DIRECTORY ${hwy_SOURCE_DIR} PROPERTY EXCLUDE_FROM_ALL ON)
endif()

if(BITFOLD_CLI)
  find_package(CLI11 2.1 CONFIG QUIET)
  if(NOT TARGET CLI11::CLI11)
    bitfold_fetch(CLI11 https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz
      f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)
  endif()

  find_package(nlohmann_json 3.10 CONFIG QUIET)
  if(NOT TARGET nlohmann_json::nlohmann_json)
    bitfold_fetch(nlohmann_json https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
      d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d)
  endif()
endif()

if(BITFOLD_TESTS)
  find_package(GTest 1.12 CONFIG QUIET)
  if(NOT TARGET GTest::gtest)
    bitfold_fetch(GTest https://github.com/google/googletest/archive/refs/tags/v1.14.0.tar.gz
      8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7
      INSTALL_GTEST)
  endif()

  find_package(Boost 1.74 CONFIG QUIET COMPONENTS context)
  if(NOT TARGET Boost::context)
    set(BOOST_INCLUDE_LIBRARIES context)
    bitfold_fetch(Boost https://github.com/boostorg/boost/releases/download/boost-1.87.0/boost-1.87.0-cmake.tar.xz
      7da75f171837577a52bbf217e17f8ea576c7c246e4594d617bfde7fafd408be5)
  endif()
endif()
