find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED) # a version here would also rule out later major ones
if(nanobind_VERSION VERSION_LESS 2.5)
  message(FATAL_ERROR "nanobind is ${nanobind_VERSION}, but must be 2.5 or later")
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# From Python 3.12, nanobind can keep to the stable ABI, so one wheel serves every later version.
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
mercer_unity(_core)
target_include_directories(_core PRIVATE $<TARGET_PROPERTY:mercer_io,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(_core PRIVATE mercer::mercer fmt::fmt)
target_compile_definitions(_core PRIVATE ARMA_WARN_LEVEL=0 MERCER_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE -Wall -Wextra $<$<BOOL:${MERCER_WERROR}>:-Werror>)
target_link_options(_core PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>")
install(TARGETS _core LIBRARY DESTINATION mercer COMPONENT python EXCLUDE_FROM_ALL)

if(MERCER_BUILD_TESTS OR MERCER_BUILD_BENCHMARKS) # a package that works from the build folder
  set(package ${CMAKE_CURRENT_BINARY_DIR}/mercer)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/mercer mercer/*.py)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/mercer/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
if(MERCER_BUILD_TESTS)
  add_test(NAME python
    COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/tests/python)
  set_tests_properties(python PROPERTIES TIMEOUT 900 ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${CMAKE_CURRENT_BINARY_DIR};PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()
