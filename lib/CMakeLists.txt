mercer_layer(mercer_lib mercer_armadillo fmt::fmt)
target_link_libraries(mercer_lib PRIVATE hwy::hwy TBB::tbb)

# The <cblas.h> that is OpenBLAS's own lies beside this file.
find_path(MERCER_OPENBLAS_HEADERS openblas_config.h PATH_SUFFIXES openblas REQUIRED)
target_include_directories(mercer_lib SYSTEM PRIVATE ${MERCER_OPENBLAS_HEADERS})
set_source_files_properties(src/dense/blas.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

include(${PROJECT_SOURCE_DIR}/cmake/devices.cmake)
