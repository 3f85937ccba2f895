#pragma once

#include "gaso/error.hpp"
#include "gaso/filters.hpp"
#include "gaso/io.hpp"
#include "gaso/pipeline.hpp"
#include "gaso/run.hpp"
#include "gaso/video.hpp"
