find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
gaso_module(USES image PRIVATE PNG::PNG JPEG::JPEG)
