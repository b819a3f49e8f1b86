# A project of its own too: cmake -S samples/c -B FOLDER -DCMAKE_PREFIX_PATH=HOTKILN_PREFIX
cmake_minimum_required(VERSION 3.22)
project(hotkiln_samples LANGUAGES C)
if(NOT TARGET hotkiln::hotkiln)
  find_package(hotkiln REQUIRED)
endif()

add_executable(hotkiln_sample classify.c)
target_link_libraries(hotkiln_sample PRIVATE hotkiln::hotkiln)

add_executable(hotkiln_heat heat.c)
target_link_libraries(hotkiln_heat PRIVATE hotkiln::hotkiln_static)
hotkiln_embed_sources(hotkiln_heat NAME kernels FILES heat.cu stencil.cuh)
