# A user's project in one language, for scripts/test_package.sh.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})

find_package(bitfold REQUIRED)
add_executable(consumer ${SOURCE})
target_link_libraries(consumer PRIVATE bitfold::bitfold)
