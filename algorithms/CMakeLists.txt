mercer_layer(mercer_algorithms mercer_kernels mercer_lib)

find_path(MERCER_NLOPT_HEADERS nlopt.h REQUIRED)
find_path(MERCER_NANOFLANN_HEADERS nanoflann.hpp REQUIRED)
target_include_directories(mercer_algorithms SYSTEM PRIVATE
  ${MERCER_NLOPT_HEADERS} ${MERCER_NANOFLANN_HEADERS})
target_link_libraries(mercer_algorithms PRIVATE Boost::headers)
