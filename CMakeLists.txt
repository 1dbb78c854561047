cmake_minimum_required(VERSION 4.4)

list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/buildtools/cmake")
include(ReadMeta)
read_meta("${CMAKE_CURRENT_SOURCE_DIR}/META")

project(${META_NAME} VERSION ${META_VERSION} DESCRIPTION "HPC workload manager that ships itself" LANGUAGES CXX)
enable_testing()

include(SourcePatches)
if(BUILDS_PATCHED_COPY)
  return()
endif()

# For those who work on Berth. A site's options are in buildtools/cmake/PackageTable.cmake.
option(WITH_TESTS "Build the tests" OFF)
option(WITH_WERROR "Treat compiler warnings as errors" OFF)
option(WITH_SANITIZERS "Build with the address and undefined-behaviour sanitizers" OFF)
option(WITH_THREAD_SANITIZER "Build with the thread sanitizer" OFF)
option(WITH_FUZZERS "Build the libFuzzer programs (needs clang and WITH_TESTS)" OFF)

include(GNUInstallDirs)
include(Installing)
include(Identity)
include(Packages)
include(CompilerOptions)
include(StandardHeaders)
include(Libraries)

add_subdirectory(common)
add_subdirectory(buildtools/delta)
add_subdirectory(buildtools/patch)
add_subdirectory(buildtools/release)
add_subdirectory(daemons)
add_subdirectory(contribs)
add_subdirectory(docs)
add_subdirectory(tests/offline)
if(WITH_TESTS)
  add_subdirectory(tests)
endif()

include(CPack)
