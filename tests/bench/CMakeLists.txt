add_executable(runtime_launch runtime_launch.c)
target_include_directories(runtime_launch PRIVATE ../c ${private_includes})
target_link_libraries(runtime_launch PRIVATE hotkiln::hotkiln_static)
