# The executor's lane loops vectorise only if the compiler may forget errno and exception flags.
# Neither option changes a result.
file(GLOB executor_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/exec/*.c")
set_source_files_properties(${executor_sources} PROPERTIES
                            COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
