#include "fit/files/outputs.h"

#include <filesystem>
#include <set>

#include "core/fail.h"
#include "core/file.h"
#include "data/files/converted.h"

namespace randlearn::files {

void check_outputs(const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs) {
  std::set<std::filesystem::path> taken;
  std::error_code absent;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    const auto found = weakly_canonical(std::filesystem::absolute(output, absent), absent);
    if (!taken.insert(found.empty() ? std::filesystem::path(output) : found).second) {
      fail<UsageError>("{}: two outputs would go here, but each needs a file of its own",
                       output == "-" ? "standard output" : output);
    }
    for (const std::string& input : inputs) {
      if (!std::filesystem::is_regular_file(output, absent)) break;
      for (const std::string& file : files_behind(input)) {
        if (std::filesystem::equivalent(output, file, absent))
          fail<UsageError>("{}: the output would replace this input; give it another file", file);
      }
    }
    // A pipe that was opened and closed would end for its reader.
    if (!is_stream(output) || std::filesystem::is_directory(output, absent))
      const OutputFile trial(output);
  }
}

}  // namespace randlearn::files
