#The test shares its runtime with kmcuda.h's functions, so that it can give them device pointers.
target_sources(test_kmcuda PRIVATE "${PROJECT_SOURCE_DIR}/bindings/kmcuda/exports.c")
    target_include_directories(test_kmcuda PRIVATE "${PROJECT_SOURCE_DIR}/bindings/kmcuda/include")
        target_link_libraries(test_kmcuda PRIVATE kmcuda_adapter m)
