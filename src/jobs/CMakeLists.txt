gaso_module(USES engine pictures video)
if(GASO_FFMPEG)
  add_dependencies(gaso_jobs gaso_ffmpeg)
endif()
