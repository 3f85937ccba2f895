#pragma once

#include "filters/arguments.hpp"
#include "ir/builder.hpp"

namespace gaso::filters {

// Number `index` of the `count` that an argument stands for, as an f32: a uniform if it is a
// variable, and otherwise a constant. A single constant stands for all of them.
ir::Value number_value(ir::Builder& builder, const Literal& argument, int index = 0, int count = 1);

// Throws unless the argument is a variable, one number, or one for each channel.
void check_channel_count(const Arguments& arguments, std::string_view name, const Format& format);
// Of constants that passed that check.
double for_channel(const Literal& argument, int channel);

// As graph::quantize, for an f32 made with decimal weights. Many such values are true halves, and
// those that fall just short would darken the image.
ir::Value nearest_sample(ir::Value value, SampleType type);

}  // namespace gaso::filters
