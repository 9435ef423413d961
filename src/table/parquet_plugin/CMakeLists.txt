# Debian has no Arrow. Apache's pyarrow wheel holds the C++ libraries and headers, and they need nothing of Python.
set(REPJUDGE_PYTHON "$ENV{REPJUDGE_PYTHON}" CACHE FILEPATH "A Python with pyarrow, for the Parquet plug-in")

add_library(parquet_library INTERFACE)
if(REPJUDGE_PYTHON)
  execute_process(
    COMMAND ${REPJUDGE_PYTHON} -c "import importlib.util as u; print(u.find_spec('pyarrow').submodule_search_locations[0])"
    OUTPUT_VARIABLE wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  file(GLOB libraries CONFIGURE_DEPENDS "${wheel}/libarrow.so.*" "${wheel}/libparquet.so.*")
  if(NOT libraries)
    message(FATAL_ERROR "${REPJUDGE_PYTHON} has no pyarrow. Install it, or set REPJUDGE_PYTHON to nothing.")
  endif()
  target_include_directories(parquet_library SYSTEM INTERFACE ${wheel}/include)
  target_link_libraries(parquet_library INTERFACE ${libraries})
else()
  find_package(Parquet QUIET)
  if(NOT Parquet_FOUND)
    message(STATUS "No Parquet plug-in: set REPJUDGE_PYTHON to a Python with pyarrow")
    return()
  endif()
  target_link_libraries(parquet_library INTERFACE Parquet::parquet_shared)
endif()

add_library(repjudge_parquet MODULE parquet_plugin.cpp)
target_include_directories(repjudge_parquet PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(repjudge_parquet PRIVATE parquet_library)
set_target_properties(repjudge_parquet PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(repjudge_table repjudge_parquet)
