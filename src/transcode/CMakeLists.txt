gaso_module(USES engine video)
if(GASO_FFMPEG)
  add_dependencies(gaso_transcode gaso_ffmpeg)
endif()
