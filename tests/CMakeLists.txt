find_package(Boost CONFIG REQUIRED COMPONENTS unit_test_framework)
find_library(MERCER_LIBSVM svm REQUIRED)
find_path(MERCER_LIBSVM_HEADERS svm.h PATH_SUFFIXES libsvm REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/package/")
if(NOT MERCER_BUILD_MPI)
  list(FILTER sources EXCLUDE REGEX "/tests/mpi/")
endif()
mercer_program(mercer_tests ${sources})
mercer_unity(mercer_tests)
set_source_files_properties(support/main.cpp support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(mercer_tests PRIVATE . ${PROJECT_SOURCE_DIR}/lib/src ${PROJECT_SOURCE_DIR}/algorithms/src)
target_include_directories(mercer_tests SYSTEM PRIVATE ${MERCER_LIBSVM_HEADERS})
target_link_libraries(mercer_tests PRIVATE
  Boost::unit_test_framework Boost::iostreams nlohmann_json::nlohmann_json TBB::tbb ${MERCER_LIBSVM})
target_compile_definitions(mercer_tests PRIVATE
  MERCER_PROGRAMS="$<TARGET_FILE_DIR:mercer_command>" MERCER_SOURCE="${PROJECT_SOURCE_DIR}")
get_target_property(layers mercer_lib MERCER_DEVICE_LAYERS)
list(JOIN layers " " layers)
target_compile_definitions(mercer_tests PRIVATE MERCER_DEVICE_LAYERS="${layers}")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_compile_definitions(mercer_tests PRIVATE MERCER_SANITIZED)
endif()
target_compile_options(mercer_tests PRIVATE $<$<CONFIG:Release>:-O1>) # their own speed matters less than the build's
add_dependencies(mercer_tests mercer_command mercer_svm_train mercer_svm_predict)

# Each folder/name.cpp holds the suite folder_name.
list(FILTER sources EXCLUDE REGEX "/tests/support/[^/]*$")
if(NOT layers MATCHES OpenCL) # scripts/gpu runs them on CUDA
  list(FILTER sources EXCLUDE REGEX "/tests/device/[^/]*$")
endif()
foreach(source ${sources})
  string(REGEX REPLACE ".*/([^/]*)/([^/]*)\\.cpp" "\\1_\\2" suite ${source})
  add_test(NAME ${suite} COMMAND mercer_tests --run_test=${suite} --color_output=no)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600 ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endforeach()

find_file(MERCER_OPENMP_BLAS libopenblas.so.0
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp NO_DEFAULT_PATH)
if(MERCER_OPENMP_BLAS)
  add_test(NAME lib_dense_on_openmp COMMAND mercer_tests --run_test=lib_dense --color_output=no)
  set_tests_properties(lib_dense_on_openmp PROPERTIES
    ENVIRONMENT "LD_PRELOAD=${MERCER_OPENMP_BLAS};OMP_NUM_THREADS=3;MERCER_EXPECTS_OPENMP=1;ASAN_OPTIONS=verify_asan_link_order=0")
endif()

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${PROJECT_BINARY_DIR})
set_tests_properties(package PROPERTIES
  ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")
