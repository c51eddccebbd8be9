# From version 13, GCC on x86 sets two flags by the level of optimisation, and a precompiled header
# must match them.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-munroll-only-small-loops MERCER_HAS_SMALL_UNROLLS)

# Every target is compiled alike, so that all can share one precompiled header.
function(mercer_compile_options target)
  target_compile_options(${target} PRIVATE
    -fPIC -pthread -fno-semantic-interposition -Wall -Wextra $<$<BOOL:${MERCER_WERROR}>:-Werror>
    $<$<BOOL:${MERCER_HAS_SMALL_UNROLLS}>:-munroll-only-small-loops -mvzeroupper>
    # GCC reports these wrongly inside std::variant and std::string.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-restrict -Wno-stringop-overflow
      -Wno-stringop-overread -Wno-array-bounds>)
  target_compile_definitions(${target} PRIVATE ARMA_WARN_LEVEL=0) # the library prints nothing
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF) # -fPIC is given above
  if(NOT target STREQUAL mercer_precompiled)
    target_precompile_headers(${target} REUSE_FROM mercer_precompiled)
  endif()
endfunction()

# Parsing these would be half of a cold build.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(mercer_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(mercer_precompiled PRIVATE mercer_armadillo fmt::fmt)
target_precompile_headers(mercer_precompiled PRIVATE
  <armadillo> <filesystem> <fmt/format.h> <fmt/ranges.h> <ranges> <span> <stop_token> <variant>)
mercer_compile_options(mercer_precompiled)

# Compiles a target's files together, so that each template is instantiated once.
function(mercer_unity target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${MERCER_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 24)
endfunction()

function(mercer_publish_headers folder)
  target_include_directories(mercer PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${folder}>)
  install(DIRECTORY ${folder}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

# One folder of the library. It sees the headers of the layers it names, and no others:
#   include/   public and installed
#   internal/  shared with the layers above, not installed
#   src/       its own
function(mercer_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC include internal PRIVATE src)
  target_link_libraries(${name} PUBLIC ${ARGN})
  mercer_compile_options(${name})
  mercer_unity(${name})
  list(FILTER sources INCLUDE REGEX "/src/simd/[^/]*$") # Highway includes each of these in itself
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # Unoptimised, they would take most of a sanitized run. With UBSan, each takes minutes to compile.
  if(CMAKE_CXX_FLAGS MATCHES "-O0.*-fsanitize")
    set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
      "-O1;-fno-sanitize=undefined;-fno-sanitize-coverage=inline-8bit-counters,pc-table")
  endif()
  target_sources(mercer PRIVATE $<TARGET_OBJECTS:${name}>)
  mercer_publish_headers(include)
endfunction()

# For the project's own front ends and tests, which may use the internal headers.
function(mercer_use_internals target)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:mercer_io,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${target} PRIVATE mercer::mercer fmt::fmt)
  mercer_compile_options(${target})
endfunction()

function(mercer_program name)
  add_executable(${name} ${ARGN})
  mercer_use_internals(${name})
endfunction()
