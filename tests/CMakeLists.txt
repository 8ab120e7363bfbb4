add_library(test_settings INTERFACE)
limpid_use_headers(test_settings doctest)
target_include_directories(test_settings INTERFACE .)
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                   LIMPID_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PRIVATE test_settings)
target_compile_features(test_main PRIVATE cxx_std_20)
target_compile_options(test_main PRIVATE -O0)

# One program for each of the named folders, compiled as one unit on shared precompiled headers: parsing the
# dependencies costs more than most test files do.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
function(limpid_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "LIBRARY;OPTIMISATION" "FOLDERS;HEADERS")
  add_library(${name}_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name}_headers PRIVATE ${tests_LIBRARY})
  target_compile_options(${name}_headers PRIVATE ${tests_OPTIMISATION})
  target_precompile_headers(${name}_headers PRIVATE ${limpid_precompiled_headers} ${tests_HEADERS})
  foreach(folder ${tests_FOLDERS})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    limpid_executable(test_${folder} "${tests_LIBRARY};test_settings;test_main" ${sources})
    set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(test_${folder} PRIVATE ${tests_OPTIMISATION})
    target_precompile_headers(test_${folder} REUSE_FROM ${name}_headers)
    add_test(NAME ${folder} COMMAND test_${folder})
  endforeach()
endfunction()

limpid_tests(methods LIBRARY limpid::limpid OPTIMISATION -O1
             FOLDERS core nn preprocess graph markers metrics cluster correct quality sweep cardec simulate)
if(TARGET limpid::io)
  # These have much code and little to compute, so optimising them would cost more than it saved.
  limpid_tests(files LIBRARY limpid::io OPTIMISATION -O0 HEADERS <fmt/format.h> <nlohmann/json.hpp>
               FOLDERS dataset study io report pipeline)
endif()

option(LIMPID_FUZZ "Build the parsers' fuzzer with clang's libFuzzer" OFF)
if(LIMPID_FUZZ)
  limpid_executable(fuzz_parsers limpid::io fuzz/parsers.cpp)
  target_compile_options(fuzz_parsers PRIVATE -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer,address,undefined)
endif()

# The C++ blocks of the library guide, as one program.
set(guide ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(READ ${guide} text)
string(REGEX REPLACE "```cpp\n([^`]*)```" "@@\\1@" text "${text}")
string(REGEX REPLACE "[^@]*@@([^@]*)@[^@]*" "\\1" text "${text}")
string(REPLACE "using namespace limpid;" "using namespace limpid;\nint main() {" text "${text}")
file(CONFIGURE OUTPUT guide.cpp CONTENT "${text}}\n")
limpid_executable(test_guide limpid::limpid ${CMAKE_CURRENT_BINARY_DIR}/guide.cpp)
target_compile_options(test_guide PRIVATE -O0)
add_test(NAME guide COMMAND test_guide)
