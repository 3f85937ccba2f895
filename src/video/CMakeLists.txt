gaso_module(USES image)
if(GASO_FFMPEG)
  set_property(SOURCE module.cpp PROPERTY COMPILE_DEFINITIONS GASO_FFMPEG)
endif()
