#pragma once

#include <string>

#include "gaso/error.hpp"

namespace gaso::cuda {

// A call that the driver refused. The message holds the call, the error's name and a hint.
class DriverError : public Error {
 public:
  DriverError(std::string call, int code, std::string name, std::string hint);

  const std::string& call() const { return call_; }  // "cuMemAlloc"
  int code() const { return code_; }                 // A CUresult.
  const std::string& name() const { return name_; }  // "CUDA_ERROR_OUT_OF_MEMORY"
  const std::string& hint() const { return hint_; }

 private:
  std::string call_;
  int code_;
  std::string name_;
  std::string hint_;
};

// Source or PTX that does not compile. The message ends with the compiler's log.
class CompileError : public UsageError {
 public:
  CompileError(const std::string& what, std::string log);

  const std::string& log() const { return log_; }

 private:
  std::string log_;
};

}  // namespace gaso::cuda
