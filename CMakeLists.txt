cmake_minimum_required(VERSION 3.24)
project(limpid VERSION 0.1.0 DESCRIPTION "Clean, batch-corrected, clustered cells from raw counts" LANGUAGES C CXX)

option(LIMPID_IO "Provide limpid::io, which needs HDF5" ${PROJECT_IS_TOP_LEVEL})
option(LIMPID_SIMD "Compile vector kernels and pick among them at run time" ON)
option(LIMPID_BUILD_PROGRAM "Build the limpid program and the examples" ${PROJECT_IS_TOP_LEVEL})
option(LIMPID_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LIMPID_BUILD_BENCHMARKS "Build the kernel benchmarks" OFF)
option(LIMPID_WERROR "Treat warnings in limpid's own programs as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

add_library(limpid INTERFACE)
add_library(limpid::limpid ALIAS limpid)
target_include_directories(limpid INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(limpid INTERFACE cxx_std_20)
target_compile_definitions(limpid INTERFACE HAVE_CBLAS=1 $<$<NOT:$<BOOL:${LIMPID_SIMD}>>:LIMPID_NO_SIMD>)
target_link_libraries(limpid INTERFACE xtensor xtensor-blas TBB::tbb BLAS::BLAS)

if(LIMPID_IO)
  add_library(limpid_io INTERFACE)
  add_library(limpid::io ALIAS limpid_io)
  target_link_libraries(limpid_io INTERFACE limpid HDF5::HDF5 ZLIB::ZLIB liblzf::liblzf PkgConfig::limpid_deflate
                                            nlohmann_json::nlohmann_json)
endif()

# An executable of limpid's own, with warnings that consumers do not inherit.
function(limpid_executable name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${LIMPID_WERROR}>:-Werror>)
endfunction()

if(LIMPID_BUILD_PROGRAM)
  add_subdirectory(examples)
endif()
if(LIMPID_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LIMPID_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
