add_executable(hotkiln_sample classify.c)
target_link_libraries(hotkiln_sample PRIVATE hotkiln::hotkiln)
