# Header-only dependencies: the consumer's target if it has one, else an installed package, else a pinned release.
include(FetchContent)

#                                    target                       GitHub repository          tag     its headers
set(limpid_source_of_xtl             xtl                          xtensor-stack/xtl          0.7.7   include)
set(limpid_source_of_xtensor         xtensor                      xtensor-stack/xtensor      0.25.0  include)
set(limpid_source_of_xtensor-blas    xtensor-blas                 xtensor-stack/xtensor-blas 0.21.0  include)
set(limpid_source_of_nlohmann_json   nlohmann_json::nlohmann_json nlohmann/json              v3.11.2 include)
set(limpid_source_of_fmt             fmt::fmt-header-only         fmtlib/fmt                 9.1.0   include)
set(limpid_source_of_CLI11           CLI11::CLI11                 CLIUtils/CLI11             v2.1.2  include)
set(limpid_source_of_doctest         doctest::doctest             doctest/doctest            v2.4.9  .)

# Gives the headers of the named packages to an INTERFACE library. What it used is left in two properties, from which
# install.cmake knows what an installed limpid must find and what it must carry.
function(limpid_use_headers library)
  foreach(package ${ARGN})
    list(POP_FRONT limpid_source_of_${package} target repository tag headers)
    if(NOT TARGET ${target})
      find_package(${package} QUIET)
    endif()
    if(TARGET ${target})
      target_link_libraries(${library} INTERFACE ${target})
      set_property(TARGET ${library} APPEND PROPERTY _limpid_found ${package})
    else()
      message(STATUS "Fetching ${package} ${tag}")
      # A SOURCE_SUBDIR without a CMakeLists.txt keeps the package's own options, tests and install rules out.
      FetchContent_Declare(limpid_${package} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                           GIT_SHALLOW ON SOURCE_SUBDIR none)
      FetchContent_MakeAvailable(limpid_${package})
      string(TOLOWER limpid_${package}_ prefix)
      set(headers ${${prefix}SOURCE_DIR}/${headers})
      target_include_directories(${library} SYSTEM INTERFACE $<BUILD_INTERFACE:${headers}>
                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/limpid/third_party>)
      set_property(TARGET ${library} APPEND PROPERTY _limpid_fetched ${headers}/)
    endif()
  endforeach()
endfunction()
