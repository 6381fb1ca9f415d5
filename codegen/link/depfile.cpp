// Writes the rule with the escapes that Make, Ninja and CMake all read.
#include "codegen/link/depfile.h"

#include <filesystem>

#include "codegen/link/process.h"

namespace usql {
namespace {

std::string escaped(const std::string& path) {
  std::string text;
  for (const char letter : std::filesystem::absolute(path).string()) {
    if (letter == '\n') throw std::runtime_error("--depfile cannot name a path with a line break: " + path);
    if (letter == ' ' || letter == '#') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
  }
  return text;
}

}  // namespace

void write_depfile(const std::string& path, const std::string& target, const std::vector<std::string>& inputs) {
  std::string rule = escaped(target) + ":";
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::exists(input, absent)) rule += " \\\n  " + escaped(input);
  }
  TemporaryFile file(path);
  file.write(rule + "\n");
  file.rename_to(path);
}

}  // namespace usql
