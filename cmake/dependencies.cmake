# Both the build and an installed Mercer read this.

# An active conda environment that has the libraries comes before the system.
if(DEFINED ENV{CONDA_PREFIX} AND EXISTS "$ENV{CONDA_PREFIX}/include/armadillo")
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
endif()

find_package(Armadillo REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS iostreams)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(Iconv REQUIRED)
find_package(TBB REQUIRED)
find_library(MERCER_NLOPT nlopt REQUIRED)
find_library(MERCER_OPENBLAS openblas REQUIRED)
find_library(MERCER_UTF8PROC utf8proc REQUIRED)

if(NOT TARGET mercer_armadillo)
  add_library(mercer_armadillo INTERFACE IMPORTED GLOBAL)
  target_include_directories(mercer_armadillo INTERFACE ${ARMADILLO_INCLUDE_DIRS})
  target_link_libraries(mercer_armadillo INTERFACE ${ARMADILLO_LIBRARIES} ${MERCER_OPENBLAS})
  add_library(mercer_utf8proc INTERFACE IMPORTED GLOBAL)
  target_link_libraries(mercer_utf8proc INTERFACE ${MERCER_UTF8PROC})
  add_library(mercer_nlopt INTERFACE IMPORTED GLOBAL)
  target_link_libraries(mercer_nlopt INTERFACE ${MERCER_NLOPT})
endif()
