# hotkiln_embed_sources(<target> NAME <name> [ROOT <folder>] FILES <file>...)
#
# Compiles the files into the target as strings. They are named relative to ROOT, by default the
# current source folder. The target can then #include "<name>.h", which declares:
#
#   const char <name>_lib_scale_cu[]    the text of lib/scale.cu, and so on
#   const hk_header <name>[]            all of them, as hk_compile_options takes its headers
#   const size_t <name>_count
function(hotkiln_embed_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "NAME;ROOT" "FILES")
  if(given_UNPARSED_ARGUMENTS OR NOT given_FILES OR NOT given_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "usage: hotkiln_embed_sources(<target> NAME <C identifier> "
                        "[ROOT <folder>] FILES <file>...)")
  endif()
  cmake_path(APPEND CMAKE_CURRENT_SOURCE_DIR "${given_ROOT}" OUTPUT_VARIABLE root)

  set(paths "")
  set(names "")
  set(identifiers "${given_NAME}_count")
  foreach(file IN LISTS given_FILES)
    get_filename_component(path "${file}" ABSOLUTE BASE_DIR "${root}")
    file(RELATIVE_PATH name "${root}" "${path}")
    string(MAKE_C_IDENTIFIER "${given_NAME}_${name}" identifier)
    if(identifier IN_LIST identifiers)
      message(FATAL_ERROR "hotkiln_embed_sources: ${name} would be a second ${identifier}: rename it")
    endif()
    list(APPEND paths "${path}")
    list(APPEND names "${name}")
    list(APPEND identifiers ${identifier})
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded")
  set(header "${folder}/${given_NAME}.h")
  set(source "${folder}/${given_NAME}.c")
  if(NOT CMAKE_C_COMPILER_LOADED)
    string(APPEND source pp)
  endif()
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write-sources.cmake")
  add_custom_command(
    OUTPUT "${source}" "${header}"
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${root}" "-DFILES=${names}" -DNAME=${given_NAME}
            "-DSOURCE=${source}" "-DHEADER=${header}" -P "${script}"
    DEPENDS ${paths} "${script}"
    VERBATIM)
  # A target of its own, since the given one may be of another folder.
  add_custom_target(${target}_${given_NAME} DEPENDS "${source}" "${header}")
  add_dependencies(${target} ${target}_${given_NAME})
  target_sources(${target} PRIVATE "${source}" "${header}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
