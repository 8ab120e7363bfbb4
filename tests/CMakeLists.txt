add_library(test_settings INTERFACE)
limpid_use_headers(test_settings doctest)
target_include_directories(test_settings INTERFACE .)
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                   LIMPID_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PRIVATE test_settings)
target_compile_features(test_main PRIVATE cxx_std_20)
target_compile_options(test_main PRIVATE -O0)

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(test_headers PRIVATE limpid::limpid)
target_compile_options(test_headers PRIVATE -O1)
target_precompile_headers(test_headers PRIVATE ${limpid_precompiled_headers})

# One program for each folder of include/limpid, compiled as one unit: parsing the dependencies costs more than
# most test files do.
foreach(part core nn preprocess cluster sweep cardec metrics simulate io report pipeline)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  set(library limpid::limpid)
  if(part MATCHES "^(io|report|pipeline)$")
    set(library limpid::io)
  endif()
  if(sources AND TARGET ${library})
    limpid_executable(test_${part} "${library};test_settings;test_main" ${sources})
    set_target_properties(test_${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(test_${part} PRIVATE -O1)
    target_precompile_headers(test_${part} REUSE_FROM test_headers)
    add_test(NAME ${part} COMMAND test_${part})
  endif()
endforeach()
