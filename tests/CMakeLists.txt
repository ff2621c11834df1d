warpix_sources(test_sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER test_sources EXCLUDE REGEX "/tests/fuzz/")
if(WARPIX_SANITIZE STREQUAL "thread")
  list(FILTER test_sources INCLUDE REGEX "/tests/(support|core|pipeline|commands/goldens)")
endif()
add_executable(warpix-tests ${test_sources})
target_link_libraries(warpix-tests PRIVATE warpix_api warpix_commands opencv::features2d ZLIB::ZLIB
                      nlohmann_json::nlohmann_json GTest::gmock_main)
add_dependencies(warpix-tests warpix)
target_link_options(warpix-tests PRIVATE -no-pie)  # Saves the bundle its relocations.
# Test bodies take far longer to optimise than to run. This level compiles as fast as none, to half the size.
target_compile_options(warpix-tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
if(WARPIX_SANITIZE MATCHES undefined)
  # Checking their own arithmetic is as slow to compile. The libraries that they call are checked.
  target_compile_options(warpix-tests PRIVATE -fno-sanitize=undefined
                         --param=asan-instrumentation-with-call-threshold=0)
endif()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data ${PROJECT_BINARY_DIR}/data SYMBOLIC)

include(GoogleTest)
set(fills_the_card GpuMemory.ACardThatIsMostlyTakenGetsSmallerBatches)
gtest_discover_tests(warpix-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     TEST_FILTER -${fills_the_card})
add_test(NAME ${fills_the_card} COMMAND warpix-tests --gtest_filter=${fills_the_card})
set_tests_properties(${fills_the_card} PROPERTIES RUN_SERIAL ON SKIP_REGULAR_EXPRESSION "SKIPPED")

# These need the source tree, so they are no part of a bundle.
set(checks ${CMAKE_CURRENT_SOURCE_DIR}/project)
add_test(NAME Project.IncludesRunOneWay COMMAND ${checks}/layers.sh)
if(NOT WARPIX_SANITIZE)
  add_test(NAME Project.DocumentedCommandsRun COMMAND ${checks}/docs.sh ${PROJECT_BINARY_DIR})
  add_test(NAME Project.OtherToolsReadTheResults COMMAND ${checks}/readback.sh ${PROJECT_BINARY_DIR})
  add_test(NAME Project.InstalledPackageWorks COMMAND ${checks}/install.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(Project.InstalledPackageWorks PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
