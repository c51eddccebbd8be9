# The device layers of mercer_lib. Each is built if its headers are found, and links to nothing.
option(MERCER_WITH_CUDA "Build the CUDA layer if the toolkit is found" ON)
option(MERCER_WITH_OPENCL "Build the OpenCL layer if OpenCL's and CLBlast's headers are found" ON)

foreach(name common sweep helpers)
  file(READ src/device/code/${name}.cl ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/device/code/${name}.cl)
endforeach()
configure_file(src/device/code/texts.hpp.in generated/device/code/texts.hpp @ONLY)
target_include_directories(mercer_lib PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

set_source_files_properties(src/device/drivers/cuda.cpp src/device/drivers/opencl.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
set(layers)

if(MERCER_WITH_CUDA)
  find_path(MERCER_CUDA_HEADERS nvrtc.h PATH_SUFFIXES include
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda)
  if(EXISTS ${MERCER_CUDA_HEADERS}/cublas_v2.h AND EXISTS ${MERCER_CUDA_HEADERS}/cuda.h)
    file(STRINGS ${MERCER_CUDA_HEADERS}/cuda.h version REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" version "${version}")
    find_library(MERCER_NVRTC nvrtc HINTS ${MERCER_CUDA_HEADERS}/.. PATH_SUFFIXES lib64 lib)
    if(MERCER_NVRTC AND version GREATER_EQUAL 12000)
      cmake_path(GET MERCER_NVRTC PARENT_PATH folder)
      target_include_directories(mercer_lib SYSTEM PRIVATE ${MERCER_CUDA_HEADERS})
      set_source_files_properties(src/device/drivers/cuda.cpp PROPERTIES
        COMPILE_DEFINITIONS MERCER_CUDA_LIBRARIES="${folder}")
      list(APPEND layers CUDA)
    endif()
  endif()
endif()

if(MERCER_WITH_OPENCL)
  find_path(MERCER_OPENCL_HEADERS CL/opencl.h)
  find_path(MERCER_CLBLAST_HEADERS clblast_c.h)
  if(MERCER_OPENCL_HEADERS AND MERCER_CLBLAST_HEADERS)
    target_include_directories(mercer_lib SYSTEM PRIVATE ${MERCER_OPENCL_HEADERS} ${MERCER_CLBLAST_HEADERS})
    set_source_files_properties(src/device/drivers/opencl.cpp PROPERTIES
      COMPILE_DEFINITIONS MERCER_HAS_OPENCL)
    list(APPEND layers OpenCL)
  endif()
endif()

message(STATUS "Mercer's device layers: ${layers}")
set_target_properties(mercer_lib PROPERTIES MERCER_DEVICE_LAYERS "${layers}")
