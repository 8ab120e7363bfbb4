add_library(test_settings INTERFACE)
limpid_use_headers(test_settings doctest)
target_include_directories(test_settings INTERFACE .)
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                   LIMPID_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PRIVATE test_settings)
target_compile_features(test_main PRIVATE cxx_std_20)
target_compile_options(test_main PRIVATE -O0)

# The C++ blocks of the library guide, as one test in a folder of the build.
set(guide ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(READ ${guide} text)
string(REGEX REPLACE "```cpp\n([^`]*)```" "@@\\1@" text "${text}")
string(REGEX REPLACE "[^@]*@@([^@]*)@[^@]*" "\\1" text "${text}")
string(REPLACE "using namespace limpid;" "using namespace limpid;\nTEST_CASE(\"the guide runs\") {" text "${text}")
file(CONFIGURE OUTPUT guide/guide.cpp CONTENT "#include <doctest/doctest.h>\n${text}}\n")

# Precompiled headers, with the library and the optimisation of the tests that share them: parsing the dependencies
# costs more than most test files do.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
function(limpid_test_headers name library optimisation)
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PUBLIC ${library})
  target_compile_options(${name} PUBLIC ${optimisation})
  target_precompile_headers(${name} PRIVATE ${limpid_precompiled_headers} ${ARGN})
endfunction()

# The tests of the named folders, compiled as one unit.
function(limpid_test_unit name headers)
  foreach(folder ${ARGN})
    file(GLOB in_folder CONFIGURE_DEPENDS ${folder}/*.cpp ${CMAKE_CURRENT_BINARY_DIR}/${folder}/*.cpp)
    list(APPEND sources ${in_folder})
  endforeach()
  add_library(${name}_tests OBJECT ${sources})
  target_link_libraries(${name}_tests PUBLIC ${headers} test_settings)
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_precompile_headers(${name}_tests REUSE_FROM ${headers})
  limpid_warnings(${name}_tests)
endfunction()

# A program for each folder, which is quickest to build again. A unity build makes one unit of the whole group, so that
# the templates its folders share are compiled once. Names in a group must not clash.
function(limpid_tests group headers)
  if(CMAKE_UNITY_BUILD)
    limpid_test_unit(${group} ${headers} ${ARGN})
    target_link_libraries(test_all PRIVATE ${group}_tests)
    list(JOIN ARGN "/*,*/tests/" folders)
    add_test(NAME ${group} COMMAND test_all --source-file=*/tests/${folders}/*)
    set_tests_properties(${group} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
    return()
  endif()
  foreach(folder ${ARGN})
    limpid_test_unit(${folder} ${headers} ${folder})
    limpid_executable(test_${folder} "test_main;${folder}_tests")
    add_test(NAME ${folder} COMMAND test_${folder})
  endforeach()
endfunction()

# The groups of a unity build share one program, with the compiled jobs if they are built. The linker keeps the first
# copy of each function, so the unoptimised group runs the optimised methods of what comes before it.
if(CMAKE_UNITY_BUILD)
  limpid_executable(test_all "test_main;$<TARGET_NAME_IF_EXISTS:limpid_jobs>")
endif()

limpid_test_headers(methods_headers limpid::limpid -O1)
limpid_tests(methods methods_headers guide  # first, to see only what it includes
             cardec cluster core correct doublets graph markers metrics nn preprocess quality simulate sweep transfer)
if(TARGET limpid::io)
  # These have much code and little to compute, so optimising them would cost more than it saved.
  limpid_test_headers(jobs_headers limpid::io -O0 <fmt/format.h> <nlohmann/json.hpp>)
  limpid_tests(jobs jobs_headers dataset io pipeline report study)
endif()
if(CMAKE_UNITY_BUILD AND TARGET limpid_jobs)  # not as a flag, which would come before the precompiled headers
  set_target_properties(jobs_tests PROPERTIES UNITY_BUILD_CODE_BEFORE_INCLUDE
                                              "#include \"${PROJECT_SOURCE_DIR}/examples/jobs/jobs.hpp\"")
endif()

option(LIMPID_FUZZ "Build the parsers' fuzzer with clang's libFuzzer" OFF)
if(LIMPID_FUZZ)
  limpid_executable(fuzz_parsers limpid::io fuzz/parsers.cpp)
  target_compile_options(fuzz_parsers PRIVATE -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer,address,undefined)
endif()
