cmake_minimum_required(VERSION 3.20...3.28 FATAL_ERROR)

project(CardiacMotion)

set(EXTENSION_HOMEPAGE "")  # The Extension Wizard opens no project that does not set it.
set(EXTENSION_CATEGORY "Cardiac")
set(EXTENSION_CONTRIBUTORS "The CardiacMotion developers")
set(EXTENSION_DESCRIPTION "Heart wall motion, strain and twist, by speckle tracking in 3D and 2D echo and by multi-view registration of tagged or cine MRI. For research use only.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE ${CMAKE_CURRENT_SOURCE_DIR}/LICENSE)
set(EXTENSION_README_FILE ${CMAKE_CURRENT_SOURCE_DIR}/README.md)

find_package(Slicer REQUIRED)
if(Slicer_VERSION VERSION_LESS 5.12)
  message(FATAL_ERROR "CardiacMotion needs 3D Slicer 5.12 or later, not ${Slicer_VERSION}.")
endif()
include(${Slicer_USE_FILE})

# Listed here and not in the module's folder: a path that starts with ../ builds, but is not installed.
file(GLOB_RECURSE library_scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CardiacMotionLib/*.py)
file(GLOB_RECURSE resources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CardiacMotionLib/* Resources/*)
list(FILTER resources EXCLUDE REGEX "\\.pyc?$")
slicerMacroBuildScriptedModule(NAME CardiacMotionLib SCRIPTS ${library_scripts} RESOURCES ${resources})

add_subdirectory(CardiacMotion)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
