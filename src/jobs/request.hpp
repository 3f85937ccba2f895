#pragma once

#include <string>
#include <vector>

#include "gaso/run.hpp"

namespace gaso::jobs {

// By the name in the chain's `output($name)`, with "" for its own result.
using OutputFiles = std::map<std::string, std::string>;

// All that a front end asks for but the chain. Its functions must suit several threads at once.
struct Request : RunOptions {
  std::string input;
  std::string output;
  bool has_chain = false;  // One was given, so an empty one deserves a note.
  // For a program and not a library: a signal then lets a video be wound up before it acts.
  bool defers_signals = false;

  OutputFiles all_outputs() const {
    OutputFiles all = outputs;
    all[""] = output;
    return all;
  }
  void say(MessageKind kind, const std::string& text) const {
    if (on_message) on_message(kind, text);
  }
  void note(const std::vector<std::string>& notes) const {
    for (const std::string& text : notes) say(MessageKind::note, text);
  }
  bool is_stopped() const { return should_stop && should_stop(); }
};

}  // namespace gaso::jobs
