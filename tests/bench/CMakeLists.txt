# Each .c file is one program, which the Python benchmark of the same subject runs.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS programs)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_include_directories(${name} PRIVATE ../c ${private_includes})
  target_link_libraries(${name} PRIVATE hotkiln::hotkiln_static)
endforeach()
