find_package(doctest REQUIRED)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)

# One program for each folder of include/limpid, compiled as one unit: parsing the dependencies costs more than
# most test files do.
foreach(part core nn preprocess cluster sweep cardec metrics simulate io report pipeline)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  set(library limpid::limpid)
  if(part MATCHES "^(io|report|pipeline)$")
    set(library limpid::io)
  endif()
  if(sources AND TARGET ${library})
    limpid_executable(test_${part} "${library};test_main" ${sources})
    target_include_directories(test_${part} PRIVATE .)
    target_compile_definitions(test_${part} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                    LIMPID_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
    target_compile_options(test_${part} PRIVATE -O1)
    set_target_properties(test_${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    add_test(NAME ${part} COMMAND test_${part})
  endif()
endforeach()
