# These tests get the injector in place of the C library's allocators and file calls.
set(wrapped malloc calloc realloc aligned_alloc strdup strndup open fopen read write mkostemp rename
            mkdir opendir stat fstat realpath getcwd)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")
foreach(test test_faults_in_runtime test_faults_in_algorithms)
  target_sources(${test} PRIVATE "${CMAKE_CURRENT_LIST_DIR}/injector.c")
  target_link_options(${test} PRIVATE ${wrapped})
endforeach()
