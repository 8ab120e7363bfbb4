# How limpid's own programs are compiled. Consumers inherit none of it.

function(limpid_executable name libraries)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${libraries})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                         $<$<BOOL:${LIMPID_WERROR}>:-Werror>)
endfunction()

# Parsing these takes three seconds in every source file.
set(limpid_precompiled_headers <limpid/core/blas.hpp> <filesystem> <fstream> <functional> <map> <random>
                               <unordered_map> <variant>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  list(APPEND limpid_precompiled_headers <immintrin.h>)
endif()
