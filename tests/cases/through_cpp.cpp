// `gaso run` for one picture, as a user of the library would write it.
// Its arguments are INPUT OUTPUT CHAIN, and then any of: safe, all, none, accept-loss, a quality.
#include <gaso/gaso.hpp>
#include <iostream>
#include <span>

int main(int count, char** words) try {
  gaso::SaveOptions options;
  for (const std::string word : std::span(words, count).subspan(4)) {
    if (word == "safe") options.policy = gaso::MetadataPolicy::safe;
    if (word == "all") options.policy = gaso::MetadataPolicy::all;
    if (word == "none") options.policy = gaso::MetadataPolicy::none;
    if (word == "accept-loss") options.accept_loss = true;
    if (word.front() <= '9') options.quality = std::stoi(word);
  }
  std::vector<std::string> notes;
  const gaso::Image result =
      gaso::Pipeline::parse(words[3])(gaso::load(words[1], {.notes = &notes}));
  for (const std::string& note : gaso::save(result, words[2], options)) notes.push_back(note);
  for (const std::string& note : notes) std::cerr << "note: " << note << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
