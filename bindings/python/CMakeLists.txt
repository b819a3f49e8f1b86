# Leaves an importable package in <build>/python, and installs its extension for the wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

set(package "${PROJECT_BINARY_DIR}/python/hotkiln")
list(TRANSFORM public_includes APPEND "/hotkiln/*.h" OUTPUT_VARIABLE header_patterns)
file(GLOB headers CONFIGURE_DEPENDS ${header_patterns})

add_custom_command(
  OUTPUT _native.c
  COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" _native.c
          "${CMAKE_C_COMPILER}" ${public_includes}
  DEPENDS generate.py glue/glue.h ${headers}
  VERBATIM)
set_source_files_properties(_native.c PROPERTIES COMPILE_OPTIONS "-w;-O1")

add_library(hotkiln_python MODULE _native.c glue/glue.c glue/callbacks.c glue/exchange.c
            glue/launch.c)
target_compile_definitions(hotkiln_python PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_include_directories(hotkiln_python PRIVATE glue ${private_includes})
target_link_libraries(hotkiln_python PRIVATE hotkiln::hotkiln_static Python::Module)
# The library's symbols stay private, so that a libhotkiln.so in the process cannot replace them.
target_link_options(hotkiln_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(hotkiln_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "${package}")
install(TARGETS hotkiln_python LIBRARY DESTINATION hotkiln COMPONENT python EXCLUDE_FROM_ALL)

# Links, so that an edit needs no rebuild.
file(GLOB stale_links "${package}/*.py")
file(REMOVE ${stale_links} "${package}/py.typed")
file(MAKE_DIRECTORY "${package}")
file(GLOB modules CONFIGURE_DEPENDS hotkiln/*.py hotkiln/py.typed)
foreach(module IN LISTS modules)
  get_filename_component(name "${module}" NAME)
  file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC COPY_ON_ERROR)
endforeach()
