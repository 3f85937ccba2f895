#pragma once

#include "gaso/error.hpp"
#include "gaso/pipeline.hpp"
