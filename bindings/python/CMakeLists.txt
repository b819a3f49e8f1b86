# Leaves importable packages in <build>/python, and installs their extension for the wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

set(package "${PROJECT_BINARY_DIR}/python/hotkiln")
list(TRANSFORM public_includes APPEND "/hotkiln/*.h" OUTPUT_VARIABLE header_patterns)
file(GLOB headers CONFIGURE_DEPENDS ${header_patterns})

add_custom_command(
  OUTPUT _native.c
  COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" _native.c
          "${CMAKE_C_COMPILER}" ${public_includes}
  DEPENDS generate.py glue/glue.h ../kmcuda/adapter.h ../../runtime/jit/notes.h ${headers}
  VERBATIM)
set_source_files_properties(_native.c PROPERTIES COMPILE_OPTIONS "-w;-O1")

add_library(hotkiln_python MODULE _native.c glue/glue.c glue/arrays.c glue/callbacks.c
            glue/exchange.c glue/launch.c)
target_compile_definitions(hotkiln_python PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_include_directories(hotkiln_python PRIVATE glue ${private_includes})
target_link_libraries(hotkiln_python PRIVATE kmcuda_adapter hotkiln::hotkiln_static Python::Module)
target_link_options(hotkiln_python PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(hotkiln_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "${package}")
install(TARGETS hotkiln_python LIBRARY DESTINATION hotkiln COMPONENT python EXCLUDE_FROM_ALL)

# Links, so that an edit needs no rebuild.
function(hotkiln_link_package name)
  set(folder "${PROJECT_BINARY_DIR}/python/${name}")
  file(GLOB_RECURSE stale_links "${folder}/*.py")
  file(REMOVE ${stale_links} "${folder}/py.typed")
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${name}/*.py ${name}/py.typed)
  foreach(module IN LISTS modules)
    file(RELATIVE_PATH file "${CMAKE_CURRENT_SOURCE_DIR}/${name}" "${module}")
    get_filename_component(subfolder "${folder}/${file}" DIRECTORY)
    file(MAKE_DIRECTORY "${subfolder}")
    file(CREATE_LINK "${module}" "${folder}/${file}" SYMBOLIC COPY_ON_ERROR)
  endforeach()
endfunction()
hotkiln_link_package(hotkiln)
hotkiln_link_package(libKMCUDA)

# As in the wheel, libKMCUDA carries the header and the library for C programs.
set(drop_in "${PROJECT_BINARY_DIR}/python/libKMCUDA")
configure_file(../kmcuda/include/kmcuda.h "${drop_in}/include/kmcuda.h" COPYONLY)
add_custom_command(
  OUTPUT "${drop_in}/lib/libKMCUDA.so"
  COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:KMCUDA> "${drop_in}/lib/libKMCUDA.so"
  DEPENDS KMCUDA
  VERBATIM)
add_custom_target(kmcuda_in_package DEPENDS "${drop_in}/lib/libKMCUDA.so")
add_dependencies(hotkiln_python kmcuda_in_package)
