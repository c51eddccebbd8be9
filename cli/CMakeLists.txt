find_package(Boost CONFIG REQUIRED COMPONENTS program_options)

file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp input/*.cpp output/*.cpp plot/*.cpp training/*.cpp)
add_library(mercer_cli STATIC ${sources})
mercer_use_internals(mercer_cli)
mercer_unity(mercer_cli)
target_include_directories(mercer_cli PUBLIC .)
target_compile_definitions(mercer_cli PRIVATE MERCER_VERSION="${PROJECT_VERSION}")
target_compile_options(mercer_cli PRIVATE $<$<CONFIG:Release>:-O1>) # it has no numerics
target_link_libraries(mercer_cli PRIVATE Boost::program_options nlohmann_json::nlohmann_json)

function(mercer_command target name source)
  mercer_program(${target} ${source})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(${target} PRIVATE mercer_cli)
  install(TARGETS ${target})
endfunction()

mercer_command(mercer_command mercer programs/mercer.cpp)
mercer_command(mercer_svm_train mercer-svm-train programs/svm_train.cpp)
mercer_command(mercer_svm_predict mercer-svm-predict programs/svm_predict.cpp)
