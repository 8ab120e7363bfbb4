# How limpid's own programs are compiled. Consumers inherit none of it.

function(limpid_warnings name)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                         $<$<BOOL:${LIMPID_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # When it inlines std::string, g++ 12 warns of sizes above 2^63 on paths that cannot be taken.
    target_compile_options(${name} PRIVATE -Wno-stringop-overflow -Wno-stringop-overread -Wno-restrict
                                           -Wno-array-bounds)
  endif()
endfunction()

function(limpid_executable name libraries)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${libraries})
  limpid_warnings(${name})
endfunction()

# Parsing these takes three seconds in every source file.
set(limpid_precompiled_headers <limpid/core/blas.hpp> <limpid/core/detail/expressions.hpp> <filesystem> <fstream>
                               <functional> <map> <random> <unordered_map> <variant>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  list(APPEND limpid_precompiled_headers <immintrin.h>)
endif()
