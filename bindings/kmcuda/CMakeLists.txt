# The adapter goes into libKMCUDA.so, and into the Python extension, which has its own runtime.
add_library(kmcuda_adapter STATIC kmeans.c knn.c session.c subset.c)
target_include_directories(kmcuda_adapter PUBLIC . PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(kmcuda_adapter PUBLIC hotkiln::hotkiln_static PRIVATE m)

# One file that needs no other, as kmcuda's is, and that exports only kmcuda's two functions.
add_library(KMCUDA SHARED exports.c)
add_library(hotkiln::KMCUDA ALIAS KMCUDA)
target_include_directories(KMCUDA PUBLIC include PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(KMCUDA PRIVATE kmcuda_adapter)
target_link_options(KMCUDA PRIVATE LINKER:-z,nodelete
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(KMCUDA PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(HOTKILN_INSTALL)
  install(TARGETS KMCUDA LIBRARY COMPONENT kmcuda)
  install(FILES include/kmcuda.h TYPE INCLUDE COMPONENT kmcuda)
endif()
install(TARGETS KMCUDA LIBRARY DESTINATION libKMCUDA/lib COMPONENT python EXCLUDE_FROM_ALL)
install(FILES include/kmcuda.h DESTINATION libKMCUDA/include COMPONENT python EXCLUDE_FROM_ALL)
