find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# The tests spend their time in other programs, so they are compiled for a short edit-test loop.
add_compile_options(-O0)
give_standard_headers(gmock/gmock.h)

add_library(berth_test_support STATIC support/scratch.cpp)
target_link_libraries(berth_test_support PUBLIC berth_common GTest::gmock)
target_compile_definitions(berth_test_support PRIVATE
  "BERTH_BUILD=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/berth-build\"" "BERTH_SOURCE=\"${PROJECT_SOURCE_DIR}\"")
add_subdirectory(daemons)
add_subdirectory(guides)
add_subdirectory(packaging)

add_executable(berth-tests
  common/file_test.cpp
  common/process_test.cpp
  delta/delta_test.cpp
  patch/crash_test.cpp
  patch/install_test.cpp
  patch/make_test.cpp
  patch/packages_test.cpp
  patch/stacking_test.cpp
  patch/trust_test.cpp
  release/commands/bump_test.cpp
  release/commands/check_test.cpp
  release/commands/cpack_test.cpp
  release/commands/export_test.cpp
  release/commands/meta_test.cpp
  release/commands/native_test.cpp
  release/commands/output_test.cpp
  release/commands/publish_test.cpp
  release/commands/release_test.cpp
  release/commands/series_test.cpp
  release/commands/source_test.cpp
  release/commands/tag_test.cpp
  release/commands/tarball_test.cpp
  release/git/blob_reader_test.cpp
  release/git/url_test.cpp
  release/project/changelog_test.cpp
  release/project/meta_test.cpp
  release/project/news_test.cpp
  release/project/settings_test.cpp
  release/project/spec_test.cpp
  release/project/version_test.cpp
  support/patching.cpp
  support/simulated_disk.cpp)
target_link_libraries(berth-tests PRIVATE berth_release berth_test_support GTest::gmock_main rapidcheck)
set_source_files_properties(support/simulated_disk.cpp support/patching.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_dependencies(berth-tests berth-build patchinstall)
gtest_discover_tests(berth-tests PROPERTIES TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1 max_success=50")

# Built in every configuration, so that they stay compiled and linted; only libFuzzer's main makes them programs.
foreach(parser basil config delta message meta news pack patch program series spec words)
  add_library(fuzz_${parser} OBJECT fuzz/${parser}_fuzzer.cpp)
  if(parser MATCHES "config|message|words")
    target_link_libraries(fuzz_${parser} PUBLIC berth_commands berth_simulator berth_step berth_store)
  elseif(parser STREQUAL basil)
    target_link_libraries(fuzz_${parser} PUBLIC berth_basil)
  else()
    target_link_libraries(fuzz_${parser} PUBLIC berth_release)
  endif()
  if(WITH_FUZZERS)
    add_executable(fuzz-${parser})
    target_link_libraries(fuzz-${parser} PRIVATE fuzz_${parser})
    target_link_options(fuzz-${parser} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()

add_executable(fill-history bench/fill_history.cpp)
target_link_libraries(fill-history PRIVATE berth_store)
add_executable(fill-queue bench/fill_queue.cpp)
target_link_libraries(fill-queue PRIVATE berth_commands)
add_executable(bench-agents bench/agents.cpp)
target_link_libraries(bench-agents PRIVATE berth_commands berth_enrolment)
add_executable(bench-scale bench/scale.cpp)
target_link_libraries(bench-scale PRIVATE berth_host berth_simulator berth_store)
target_compile_options(bench-scale PRIVATE -O2)

# `berth-build check` runs these too.
foreach(script against-slurm fresh-root fuzz leaks published-packages sanitizers site-builds workflows)
  add_test(NAME system.${script} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/system/${script}")
  set_tests_properties(system.${script} PROPERTIES LABELS slow RUN_SERIAL ON TIMEOUT 10800)
endforeach()
