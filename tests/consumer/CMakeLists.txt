# A project that embeds limpid: fetched from LIMPID_URL if that is set, else found where it is installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(LIMPID_URL)
  include(FetchContent)
  FetchContent_Declare(limpid GIT_REPOSITORY ${LIMPID_URL} GIT_TAG ${LIMPID_TAG})
  FetchContent_MakeAvailable(limpid)
else()
  find_package(limpid 0.1 REQUIRED COMPONENTS io)  # an earlier version than the installed one
endif()

foreach(unwanted limpid_program limpid_jobs test_core example_mlp bench_kernels)
  if(TARGET ${unwanted})
    message(FATAL_ERROR "limpid gave its consumer the target ${unwanted}")
  endif()
endforeach()
if(CMAKE_BUILD_TYPE OR CMAKE_CXX_FLAGS)
  message(FATAL_ERROR "limpid set its consumer's flags")
endif()

add_executable(consumer files.cpp counts.cpp)
target_link_libraries(consumer PRIVATE limpid::io)
