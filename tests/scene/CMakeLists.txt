if(GASO_SCENE)
  gaso_test(gaso_scene gaso_gl)
endif()
