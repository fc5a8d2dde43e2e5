# Makes `target` stand for the headers in `folder` of a Python package, which is not imported.
function(find_python_headers target package folder)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
      "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE root OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT root OR NOT IS_DIRECTORY "${root}/${folder}")
    message(FATAL_ERROR
      "${Python_EXECUTABLE} lacks ${package}: install the build requirements in pyproject.toml.")
  endif()
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${root}/${folder}")
endfunction()
