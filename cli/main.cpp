#include "entry.hpp"

int main(int count, char** words) { return gaso::cli::run_command(count, words); }
