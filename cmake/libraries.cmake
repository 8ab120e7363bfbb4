# Finds the compiled libraries, for limpid's own build and for find_package(limpid). These are functions so that their
# variables stay out of the caller's scope.

function(limpid_find_libraries)
  find_package(TBB ${ARGN})
  if(NOT DEFINED BLA_VENDOR)
    set(BLA_VENDOR OpenBLAS)
  endif()
  find_package(BLAS ${ARGN})
endfunction()

# Through pkg-config, since CMake's own search for HDF5 makes a consumer enable the C language.
function(limpid_find_io_libraries)
  find_package(PkgConfig ${ARGN})
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(limpid_io_libraries ${ARGN} IMPORTED_TARGET
                      hdf5 zlib libdeflate libisal liblzf libzstd liblz4 blosc)
  endif()
endfunction()
