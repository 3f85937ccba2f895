// Each operation's kernels are in a file of their own.
#pragma once

#include <initializer_list>

#include "backend/cuda/tasks/pass.hpp"
#include "tasks/task.hpp"

namespace gaso::gpu {

PassKernel kernel_for(const tasks::Count& count, const tasks::Part& part, tasks::Step step);
PassKernel kernel_for(const tasks::Curve& curve, const tasks::Part& part, tasks::Step step);
PassKernel kernel_for(tasks::Stats stats, const tasks::Part& part, tasks::Step step);
PassKernel kernel_for(tasks::Integral integral, const tasks::Part& part, tasks::Step step);
PassKernel kernel_for(tasks::Hysteresis hysteresis, const tasks::Part& part, tasks::Step step);
PassKernel kernel_for(const tasks::Scatter& scatter, const tasks::Part& part, tasks::Step step);
PassKernel kernel_for(tasks::Median median, const tasks::Part& part, tasks::Step step);

// Declares numbers that are compiled in.
std::string constants(std::initializer_list<PassKernel::Number> numbers);
// Declares `Sample`, `channels`, and whether samples are integers and so `exact`.
std::string sample_settings(const tasks::Part& part);

}  // namespace gaso::gpu
