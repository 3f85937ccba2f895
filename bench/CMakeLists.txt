add_executable(schedules schedules.cpp)
target_link_libraries(schedules PRIVATE gaso_engine)

add_executable(time_chains time_chains.cpp)
target_link_libraries(time_chains PRIVATE gaso_engine)

add_executable(cuda_layer_bench cuda_layer.cpp)
target_include_directories(cuda_layer_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples/cuda)
target_link_libraries(cuda_layer_bench PRIVATE gaso_cuda)

add_executable(cliffs cliffs/comparisons.cpp cliffs/main.cpp cliffs/measure.cpp)
target_link_libraries(cliffs PRIVATE gaso_engine)

add_executable(video_transfer video_transfer.cpp)
target_link_libraries(video_transfer PRIVATE gaso_jobs)

add_executable(sizes sizes.cpp)
target_link_libraries(sizes PRIVATE gaso_jobs)

add_executable(calls calls.cpp)
target_link_libraries(calls PRIVATE gaso_engine)

add_executable(jpeg_bench jpeg.cpp)
target_link_libraries(jpeg_bench PRIVATE gaso_jpeg)

if(GASO_SCENE)
  add_executable(scene_bench scene.cpp)
  target_link_libraries(scene_bench PRIVATE gaso_viewer)
endif()

find_package(PNG REQUIRED)
find_library(GASO_SPNG spng)
if(GASO_SPNG)
  add_executable(png_writers png_writers.cpp)
  target_link_libraries(png_writers PRIVATE gaso_engine PNG::PNG ${GASO_SPNG})
endif()
