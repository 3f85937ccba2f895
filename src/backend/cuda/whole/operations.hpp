// Each operation's kernels are in a file of their own.
#pragma once

#include <initializer_list>

#include "backend/cuda/whole/pass.hpp"
#include "whole/task.hpp"

namespace gaso::gpu {

PassKernel kernel_for(const whole::Count& count, const whole::Part& part, whole::Step step);
PassKernel kernel_for(const whole::Curve& curve, const whole::Part& part, whole::Step step);
PassKernel kernel_for(whole::Stats stats, const whole::Part& part, whole::Step step);
PassKernel kernel_for(whole::Integral integral, const whole::Part& part, whole::Step step);
PassKernel kernel_for(whole::Hysteresis hysteresis, const whole::Part& part, whole::Step step);
PassKernel kernel_for(const whole::Scatter& scatter, const whole::Part& part, whole::Step step);

// Declares numbers that are compiled in.
std::string constants(std::initializer_list<PassKernel::Number> numbers);
// Declares `Sample`, `channels`, and whether samples are integers and so `exact`.
std::string sample_settings(const whole::Part& part);

}  // namespace gaso::gpu
