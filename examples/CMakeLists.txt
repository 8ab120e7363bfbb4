find_package(Eigen3 QUIET NO_MODULE)
file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source ${examples})
  get_filename_component(name ${source} NAME_WE)
  if(name STREQUAL eigen AND NOT Eigen3_FOUND)
    continue()
  endif()
  limpid_executable(example_${name} "limpid::limpid;$<$<STREQUAL:${name},eigen>:Eigen3::Eigen>" ${source})
  target_compile_options(example_${name} PRIVATE -O1)  # they take far longer to compile than to run
endforeach()

if(NOT TARGET limpid::io)
  return()
endif()

# See jobs/jobs.hpp.
add_library(limpid_jobs OBJECT jobs/jobs.cpp)
target_link_libraries(limpid_jobs PUBLIC limpid::io)
target_compile_options(limpid_jobs INTERFACE "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/jobs/jobs.hpp\"")
set_target_properties(limpid_jobs PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
limpid_warnings(limpid_jobs)

add_library(limpid_program_headers INTERFACE)
limpid_use_headers(limpid_program_headers CLI11)

# One unit, since the commands share most of their code.
file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
limpid_executable(limpid_program "limpid_jobs;limpid_program_headers" ${commands})
set_target_properties(limpid_program PROPERTIES OUTPUT_NAME limpid RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                                UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(SKBUILD_PROJECT_NAME STREQUAL limpid)  # pip is building python/pyproject.toml
  add_subdirectory(python)
endif()
