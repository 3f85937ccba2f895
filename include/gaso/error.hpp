#pragma once

#include <stdexcept>

namespace gaso {

// Work that failed: a damaged file, a missing GPU, a full disk. Every error of gaso's is one.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A request that can never work as written: a wrong chain, shader, argument or image layout.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A broken invariant, which is a bug in gaso.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace gaso
