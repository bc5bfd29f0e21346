file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
slicerMacroBuildScriptedModule(NAME CardiacMotion SCRIPTS ${scripts} WITH_GENERIC_TESTS)

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT CardiacMotion.py)
endif()
