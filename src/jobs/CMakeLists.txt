gaso_module(USES jpeg engine pictures video)
if(GASO_FFMPEG)
  add_dependencies(gaso_jobs gaso_ffmpeg)
endif()
