# What a wheel holds beside the Python source. The module, the command and the plug-in share one library.
install(TARGETS bitfold LIBRARY DESTINATION bitfold/lib)
install(FILES python/_bitfold_command.py DESTINATION .)
install(TARGETS _native DESTINATION bitfold)
install(TARGETS bitfold_cli DESTINATION bitfold/bin)
install(TARGETS bitfold_hdf5 DESTINATION bitfold/hdf5_plugin)
set_target_properties(bitfold PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(bitfold_cli bitfold_hdf5 PROPERTIES INSTALL_RPATH $ORIGIN/../lib)

# The machine that installs the wheel need not have Highway.
get_target_property(highway_type hwy::hwy TYPE)
if(TARGET hwy AND highway_type STREQUAL SHARED_LIBRARY)
  install(TARGETS hwy LIBRARY DESTINATION bitfold/lib NAMELINK_SKIP)
elseif(highway_type STREQUAL SHARED_LIBRARY)
  install(FILES $<TARGET_FILE:hwy::hwy> DESTINATION bitfold/lib RENAME $<TARGET_SONAME_FILE_NAME:hwy::hwy>)
endif()
