# Each test_*.c is one program. A folder that needs more than that has an extra.cmake.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_include_directories(${name} PRIVATE . ${private_includes})
  target_link_libraries(${name} PRIVATE hotkiln::hotkiln_static)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  # NVRTC's own allocations are most of the time under ASan. The tests that only compile kernels
  # skip their stack traces too.
  set(asan "ASAN_OPTIONS=quarantine_size_mb=32")
  if(name MATCHES "_families$")
    string(APPEND asan ":malloc_context_size=0")
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${asan}")
endforeach()

file(GLOB_RECURSE extras CONFIGURE_DEPENDS extra.cmake)
foreach(extra IN LISTS extras)
  include("${extra}")
endforeach()
