# Only the headers: libEGL is loaded at run time.
find_path(GASO_GLES_INCLUDE GLES3/gl31.h REQUIRED)
find_path(GASO_EGL_INCLUDE EGL/eglext.h REQUIRED)
gaso_module(USES base)
target_include_directories(gaso_gl SYSTEM PUBLIC ${GASO_GLES_INCLUDE} PRIVATE ${GASO_EGL_INCLUDE})
