include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/hotkiln-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/embed-sources.cmake")
