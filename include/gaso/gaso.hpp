#pragma once

#include "gaso/error.hpp"
#include "gaso/io.hpp"
#include "gaso/pipeline.hpp"
