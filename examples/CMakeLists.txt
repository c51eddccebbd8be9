# Examples see only what is installed. Each exits with 1 if it does not show what it says.
function(mercer_example source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE mercer::mercer fmt::fmt ${ARGN}) # fmt for the precompiled header
  mercer_compile_options(example_${name})
  target_compile_options(example_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

file(GLOB examples CONFIGURE_DEPENDS *.cpp algorithms/*.cpp own/*.cpp)
foreach(source ${examples})
  mercer_example(${source})
  get_filename_component(name ${source} NAME_WE)
  if(NOT name STREQUAL service)
    add_test(NAME example_${name} COMMAND example_${name} ${CMAKE_CURRENT_SOURCE_DIR}/data)
  endif()
endforeach()

add_test(NAME example_service COMMAND sh -c
  "$<TARGET_FILE:mercer_command> train \"$0\" -o parcels.mercer --ignore id --algorithm logistic --c 10 &&
   $<TARGET_FILE:example_service> parcels.mercer" ${CMAKE_CURRENT_SOURCE_DIR}/data/parcels.csv)

if(MERCER_BUILD_MPI)
  mercer_example(mpi/shards.cpp mercer::mpi)
endif()
