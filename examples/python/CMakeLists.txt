# The compiled parts of the Python package. pip builds them from the top folder, as pyproject.toml says.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS src/module.cpp)
target_link_libraries(_core PRIVATE limpid_jobs limpid_program_headers)
target_compile_definitions(_core PRIVATE LIMPID_NO_FORK)  # other threads may be in numpy's OpenBLAS
limpid_warnings(_core)

# Hidden visibility alone would leave the standard library's templates exported, to be mixed with other modules' copies.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };")
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

set(stub ${CMAKE_CURRENT_BINARY_DIR}/__init__.pyi)
add_custom_target(limpid_stub Python::Interpreter write_stub.py $<TARGET_FILE_DIR:_core> ${stub}
                  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
add_dependencies(limpid_stub _core)

# Keeps the path to libraries outside the system's folders, such as those of a conda environment.
set_target_properties(_core limpid_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core DESTINATION limpid)
install(FILES ${stub} DESTINATION limpid)
install(TARGETS limpid_program DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
install(FILES ${nanobind_DIR}/../../nanobind-${nanobind_VERSION}.dist-info/licenses/LICENSE
        DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind OPTIONAL)
