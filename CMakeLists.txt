cmake_minimum_required(VERSION 3.22)
project(hotkiln VERSION 0.1.0 LANGUAGES C)

option(HOTKILN_TESTS "Build the C tests" OFF)
option(HOTKILN_SAMPLES "Build the C samples" OFF)
option(HOTKILN_BENCH "Build the C benchmarks" OFF)
option(HOTKILN_PYTHON "Build the Python extension" OFF)
option(HOTKILN_STRICT "Treat warnings as errors" OFF)
set(HOTKILN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# The CPU device must round each operation as the PTX says, so nothing is fused behind its back.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -ffp-contract=off)
if(HOTKILN_STRICT)
  add_compile_options(-Werror)
endif()
if(HOTKILN_SANITIZE)
  add_compile_options(-fsanitize=${HOTKILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HOTKILN_SANITIZE})
endif()

find_package(Threads REQUIRED)

function(hotkiln_embed symbol root)
  list(TRANSFORM ARGN PREPEND "${root}/" OUTPUT_VARIABLE paths)
  set(script "${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
  add_custom_command(
    OUTPUT ${symbol}.c
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${root}" "-DFILES=${ARGN}" -DSYMBOL=${symbol}
            -DOUTPUT=${symbol}.c -P "${script}"
    DEPENDS ${paths} "${script}"
    VERBATIM)
endfunction()

set(kernel_root "${PROJECT_SOURCE_DIR}/kernel_src")
file(GLOB_RECURSE std_headers CONFIGURE_DEPENDS RELATIVE "${kernel_root}/std" "${kernel_root}/std/*")
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE "${kernel_root}"
     "${kernel_root}/*.cu" "${kernel_root}/*.cuh")
list(FILTER kernels EXCLUDE REGEX "^std/")
hotkiln_embed(hk_std_headers "${kernel_root}/std" ${std_headers})
hotkiln_embed(hk_kernel_sources "${kernel_root}" ${kernels})

set(public_includes "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_SOURCE_DIR}/host/include")
set(private_includes "${PROJECT_SOURCE_DIR}/runtime" "${PROJECT_SOURCE_DIR}/host" "${kernel_root}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS runtime/*.c host/*.c)
add_library(hotkiln_objects OBJECT ${sources} hk_std_headers.c hk_kernel_sources.c)
target_include_directories(hotkiln_objects PRIVATE ${public_includes} ${private_includes})
target_compile_definitions(hotkiln_objects PRIVATE HK_VERSION="${PROJECT_VERSION}")
include(runtime/cpu/flags.cmake OPTIONAL)

add_library(hotkiln SHARED $<TARGET_OBJECTS:hotkiln_objects>)
add_library(hotkiln_static STATIC $<TARGET_OBJECTS:hotkiln_objects>)
foreach(library hotkiln hotkiln_static)
  target_include_directories(${library} INTERFACE ${public_includes})
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hotkiln)
  add_library(hotkiln::${library} ALIAS ${library})
endforeach()
set_target_properties(hotkiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# Threads keep a destructor for their last error, so the library must stay mapped.
target_link_options(hotkiln PRIVATE LINKER:-z,nodelete)

add_subdirectory(bindings/kmcuda)
if(HOTKILN_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(HOTKILN_SAMPLES)
  add_subdirectory(samples/c)
endif()
if(HOTKILN_BENCH)
  add_subdirectory(tests/bench)
endif()
if(HOTKILN_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()
