add_executable(schedules schedules.cpp)
target_link_libraries(schedules PRIVATE gaso_engine)
