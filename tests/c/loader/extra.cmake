# Stand-ins for NVIDIA's libraries, which the tests copy into trees of their own.
function(hotkiln_add_fake name source)
  add_library(${name} MODULE "${CMAKE_CURRENT_LIST_DIR}/${source}")
  target_include_directories(${name} PRIVATE ${public_includes} ${private_includes})
  target_compile_definitions(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fakes")
endfunction()

hotkiln_add_fake(fake_driver fake_driver.c IS_STUB=0)
hotkiln_add_fake(fake_stub fake_driver.c IS_STUB=1)
hotkiln_add_fake(fake_companion fake_driver.c IS_STUB=1)
target_link_options(fake_companion PRIVATE LINKER:-soname,libfake-companion.so)
hotkiln_add_fake(fake_nvrtc fake_nvrtc.c)

foreach(test test_find_driver test_find_nvrtc test_disk_cache)
  add_dependencies(${test} fake_driver fake_stub fake_companion fake_nvrtc)
  target_compile_definitions(${test} PRIVATE FAKES="${CMAKE_CURRENT_BINARY_DIR}/fakes")
endforeach()
